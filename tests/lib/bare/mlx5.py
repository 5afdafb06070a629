# SPDX-License-Identifier: GPL-2.0
"""A bare mlx5 driver, for asking the emulated firmware what no real one would.

Fields are named as in mlx5_ifc.h. A bare name means the first field so called;
"secondary_address_path__rlid" means one within another.
"""
import contextlib
import functools
import math
import re
import struct

import pytest

from cxvmlib import build
from .driver import PAGE, BareDriver
from .standalone import Standalone, card

MEMORY = 256 << 20
QUEUE_LOW, DOORBELL, INITIALIZING = 0x14, 0x18, 0x1fc
COMMAND_EVENT, PAGE_EVENT = 0x0a, 0x0b
LAYOUTS = {"2ERR_QP": "qp_2err", "2RST_QP": "qp_2rst",
           "ACCESS_REG": "access_register", "SET_FLOW_TABLE_ENTRY": "set_fte",
           "DELETE_FLOW_TABLE_ENTRY": "delete_fte",
           "ARM_DCT_FOR_KEY_VIOLATION": "arm_dct"}
MEMBER = re.compile(
    r"(?:(?:struct|union)\s+mlx5_ifc_(\w+?)(?:_bits)?|u8)\s+(\w+)([^;]*);")


@functools.cache
def header():
    root = build.distro(build.DEFAULT_DISTRO).root
    (path,) = root.glob("usr/src/*-common/include/linux/mlx5/mlx5_ifc.h")
    return path.read_text()


@functools.cache
def layout(name):
    """Returns its size, and each field's place and width, all in bits."""
    if name == "hca_cap_union":
        return 8 * PAGE, layout("cmd_hca_cap")[1]
    kind, body = re.search(
        rf"^(struct|union) mlx5_ifc_{name}(?:_bits)? {{(.*?)^}}", header(),
        re.S | re.M).groups()
    size, fields = 0, {}
    for inner, member, dimensions in MEMBER.findall(body):
        width, inside = layout(inner) if inner else (1, {})
        width *= math.prod(int(count or "0", 0)
                           for count in re.findall(r"\[(\w*)\]", dimensions))
        start = size if kind == "struct" else 0
        fields.setdefault(member, (start, width))
        for leaf, (bit, bits) in inside.items():
            fields.setdefault(leaf, (start + bit, bits))
            fields[f"{member}__{leaf}"] = start + bit, bits
        size = max(size, start + width)
    return size, fields


class Fields:
    """Bytes of one layout, whose fields can be read and set by name."""

    def __init__(self, name, data=None, **values):
        size, self.places = layout(name)
        self.data = bytearray(size // 8 if data is None else data)
        for field, value in values.items():
            self[field] = value

    def _locate(self, field):
        bit, width = self.places[field]
        span = slice(bit // 8, (bit + width + 7) // 8)
        return span, -(bit + width) % 8, (1 << width) - 1

    def __getitem__(self, field):
        span, shift, mask = self._locate(field)
        return int.from_bytes(self.data[span], "big") >> shift & mask

    def __setitem__(self, field, value):
        span, shift, mask = self._locate(field)
        assert value <= mask, field
        word = int.from_bytes(self.data[span], "big") & ~(mask << shift)
        self.data[span] = (word | value << shift).to_bytes(
            span.stop - span.start, "big")


def addresses(pages):
    return struct.pack(f">{len(pages)}Q", *pages)


class Request:
    """A command in its slot. Until ring(), a test may spoil it."""

    def __init__(self, function, name, slot=0, tail=b"", room=0, **values):
        self.function, self.slot = function, slot
        self.layout = LAYOUTS.get(name, name.lower())
        opcode = re.search(rf"MLX5_CMD_OP_{name}\s*= (\w+)", header())[1]
        data = Fields(f"{self.layout}_in", **{"opcode": int(opcode, 0),
                                              **values}).data + tail
        self.length = layout(f"{self.layout}_out")[0] // 8 + room
        self.inbox = self._chain(data)
        self.outbox = self._chain(bytes(self.length))
        self.place = function.queue + 64 * slot
        function.put(self.place, struct.pack(
            ">B3xIQ16s16xQIB2xB", 7, len(data), self.inbox[0],
            bytes(data[:16]), self.outbox[0], self.length, 0x5a, 1))

    def _chain(self, data):
        starts = range(16, len(data), 512)
        first = self.function.allocate(1024 * len(starts))
        blocks = [first + 1024 * number for number in range(len(starts))] + [0]
        for number, start in enumerate(starts):
            self.function.put(blocks[number], struct.pack(
                ">512s48xQIxB2x", bytes(data[start:start + 512]),
                blocks[number + 1], number, 0x5a))
        return blocks

    def ring(self):
        self.function.write(DOORBELL, 1 << self.slot)
        return self

    @property
    def waiting(self):
        return bool(self.function.get(self.place + 63, 1)[0] & 1)

    @property
    def delivery(self):
        return self.function.get(self.place + 63, 1)[0] >> 1

    @property
    def output(self):
        assert not self.waiting and not self.delivery
        parts = [self.function.get(self.place + 32, 16)] + [
            self.function.get(block, 512) for block in self.outbox[:-1]]
        return Fields(f"{self.layout}_out", b"".join(parts)[:self.length])


class Function(BareDriver):
    """A card of a Standalone, with its command queue given."""

    def __init__(self, emulator, number=0):
        super().__init__(emulator, MEMORY, number)
        self.queue = self.allocate()
        self.give_queue()

    def give_queue(self):
        self.write(QUEUE_LOW, self.queue)
        assert not self.read(INITIALIZING) >> 31

    def attempt(self, name, **values):
        return Request(self, name, **values).ring().output

    def run(self, name, **values):
        output = self.attempt(name, **values)
        assert output["status"] == 0, self.emulator.stop()
        return output

    def create(self, name, **values):
        """Runs a command that makes an object, and returns its number."""
        return int.from_bytes(self.run(name, **values).data[9:12], "big")

    def objects_to(self, reason):
        (line,) = self.violations()
        assert reason in line

    def refuses(self, name, status, reason, **values):
        assert self.attempt(name, **values)["status"] == status
        self.objects_to(reason)

    def give_pages(self, count, **fields):
        first = self.allocate(count * PAGE)
        self.run("MANAGE_PAGES", op_mod=1, input_num_entries=count, **fields,
                 tail=addresses(range(first, first + count * PAGE, PAGE)))

    def take_pages(self, most, **fields):
        return self.run("MANAGE_PAGES", op_mod=2, input_num_entries=most,
                        room=8 * most, **fields)["output_num_entries"]

    def boot(self, issi=1):
        self.run("ENABLE_HCA")
        if issi:
            self.run("SET_ISSI", current_issi=issi)
        self.give_pages(self.run("QUERY_PAGES", op_mod=1)["num_pages"])
        return self

    def initialise(self):
        self.give_pages(self.run("QUERY_PAGES", op_mod=2)["num_pages"])
        self.run("INIT_HCA")
        return self

    def caps(self, current=True):
        return self.run("QUERY_HCA_CAP", op_mod=int(current))

    def create_eq(self, uar, *events, log_size=6):
        """Returns the EQ's number and buffer."""
        buffer = self.allocate()
        mask = sum(1 << event for event in events) << 192
        return self.create("CREATE_EQ", uar_page=uar, log_eq_size=log_size,
                           event_bitmask=mask,
                           tail=addresses([buffer])), buffer

    def event(self, buffer, index):
        """Returns the type and the first two dwords of an EQ's entry."""
        return struct.unpack_from(">xB30xIi", self.memory, buffer + 64 * index)


@pytest.fixture(name="function")
def function_fixture(cxemu):
    """Makes a Function from settings of a card that needs few pages."""
    with contextlib.ExitStack() as stack:
        def make(*settings, name="cx5-ib", options=(), vfs=0):
            small = card(name, "firmware.init_pages=8",
                         "firmware.runtime_pages=16", *settings)
            return Function(stack.enter_context(
                Standalone(cxemu, small, options=options, vfs=vfs)))
        yield make
