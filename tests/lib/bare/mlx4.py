# SPDX-License-Identifier: GPL-2.0
"""A bare mlx4 driver, for asking the emulated firmware what no real one would.

Fields are named as in the emulator's layouts, with "__" for a dot. Whether
those layouts are right is for the stock driver to judge, in the guest tests.
"""
import contextlib
import re
import runpy
import struct

from cxvmlib.cache import SOURCE
from .driver import PAGE, BareDriver
from .standalone import Standalone, card

TABLES = SOURCE / "tools/lib/mlx4"
OPCODES_H = SOURCE / "tools/emu/mlx4/opcodes.h"
LAYOUTS = runpy.run_path(str(TABLES / "layouts.py"))["parse"](
    "".join(path.read_text() for path in TABLES.glob("layouts/*.txt")))
OPCODES = {name: int(number, 16) for name, number in re.findall(
    r"OP_(\w+)\s*= (\w+)", OPCODES_H.read_text())}

MEMORY = 128 << 20
HCR, OWNERSHIP, RESET, HARDWARE_ID, SEMAPHORE = (
    0x80680, 0x8069c, 0xf0010, 0xf0014, 0xf03fc)
(INTERNAL_ERROR, BAD_OPCODE, BAD_PARAMETER, BAD_SYSTEM_STATE,
 BAD_RESOURCE) = range(1, 6)
BAD_OBJECT_STATE, BAD_INDEX, ICM_ERROR, BAD_QP_STATE = 0x09, 0x0a, 0x0c, 0x10
WINDOWS_BOUND, BAD_SIZE = 0x21, 0x40
RC, UD, RAW = 0, 3, 7

# The first numbers that every profile leaves to a driver.
EQ, CQ, QP, SRQ, MPT, PD, UAR, MTT = 32, 128, 64, 64, 256, 4, 128, 64

# After the 4 GiB of cMPTs, each table has a slot of 1 MiB.
CMPT_PART, SLOT = 1 << 30, 1 << 20
TABLES = {name: 4 * CMPT_PART + number * SLOT for number, name in enumerate(
    "qpc altc auxc rdmarc srqc cqc eqc dmpt mcg mtt".split())}
ICM_SIZE = 4 * CMPT_PART + len(TABLES) * SLOT
# Only the start of each is mapped: enough for 256 QPs and 1,024 keys.
MAPPED = 64 << 10
SETUP = dict(
    version=2, av_port_check=1, log_num_qps=10, log_num_srqs=10,
    log_num_cqs=10, log_num_eqs=6, log_num_mpts=12, log_reads_per_qp=2,
    log_mcg_entry_size=6, log_mcg_hash_size=1, log_num_mcgs=4, log_num_uars=10,
    **{f"{name}_base": base >> 5 * (name in "qpc rdmarc srqc cqc eqc".split())
       for name, base in TABLES.items()})


def pack(layout, **values):
    size, number = LAYOUTS[layout].size, 0
    fields = {field.name: field for field in LAYOUTS[layout].fields}
    for name, value in values.items():
        field = fields[name.replace("__", ".")]
        assert value >> field.width == 0, name
        number |= value << 8 * size - field.bit - field.width
    return number.to_bytes(size, "big")


def unpack(layout, data):
    size = LAYOUTS[layout].size
    number = int.from_bytes(data[:size], "big")
    return {field.name: number >> 8 * size - field.bit - field.width
            & (1 << field.width) - 1 for field in LAYOUTS[layout].fields}


class Hca(BareDriver):
    """The only card of a Standalone. A method named after a step takes it, and
    one that ends in _context gives a right mailbox, for a test to spoil."""

    def __init__(self, emulator):
        super().__init__(emulator, MEMORY)
        self._free_mtt, self.toggle, self.icm = MTT, 1, {}
        self.inbox, self.outbox = self.allocate(), self.allocate()

    def ring(self, offset, data, uar=UAR):
        self.card.write(2, uar * PAGE + offset, data)

    def post(self, name, number=0, data=None, modifier=0, value=0, **fields):
        """Returns the HCR as it is afterwards."""
        if data is not None:
            self.put(self.inbox, data.ljust(PAGE, b"\0"))
        words = pack("hcr", **{
            "in_param": value if data is None else self.inbox | value,
            "in_modifier": number, "out_param": self.outbox, "go": 1,
            "toggle": self.toggle, "op_modifier": modifier,
            "opcode": OPCODES.get(name, name), **fields})
        self.toggle ^= 1
        places = range(0, len(words), 4)
        for at in places:
            self.card.write(0, HCR + at, words[at:at + 4])
        return unpack("hcr", b"".join(self.card.read(0, HCR + at, 4)
                                      for at in places))

    def run(self, *command, **options):
        hcr = self.post(*command, **options)
        assert (hcr["go"], hcr["status"]) == (0, 0), self.emulator.stop()
        return hcr["out_param"]

    def query(self, name, layout, number=0, **options):
        self.run(name, number, **options)
        return unpack(layout, self.get(self.outbox, PAGE))

    def objects_to(self, reason):
        lines = self.violations()
        assert lines and reason in lines[-1], lines

    def refuses(self, status, reason, *command, **options):
        assert self.post(*command, **options)["status"] == status
        self.objects_to(reason)

    def chunk(self, log_pages, icm_address=0):
        size = PAGE << log_pages
        return pack("mapping", icm_address=icm_address, log_pages=log_pages,
                    page=self.allocate(size, alignment=size) // PAGE)

    def run_fw(self):
        self.run("MAP_FA", 1, self.chunk(11))
        self.run("RUN_FW")
        return self

    def map_icm(self):
        self.run("SET_ICM_SIZE", value=ICM_SIZE)
        self.run("MAP_ICM_AUX", 1, self.chunk(12))
        starts = [*range(0, 4 * CMPT_PART, CMPT_PART), *TABLES.values()]
        chunks = [self.chunk(4, start) for start in starts]
        self.icm = {start: unpack("mapping", chunk)["page"] * PAGE
                    for start, chunk in zip(starts, chunks)}
        self.run("MAP_ICM", len(chunks), b"".join(chunks))
        return self

    def open(self, **setup):
        self.run_fw().map_icm()
        self.run("INIT_HCA", data=pack("init_hca", **SETUP | setup))
        self.stride = 64 if setup.get("cqe_64") else 32
        return self

    def write_mtts(self, pages):
        """Returns their offset."""
        offset = 8 * self._free_mtt
        self._free_mtt += len(pages)
        self.put(self.icm[TABLES["mtt"]] + offset, struct.pack(
            f">{len(pages)}Q", *(page | 1 for page in pages)))
        return offset

    def buffer(self):
        """Returns a page, and the offset of its MTT."""
        page = self.allocate()
        return page, self.write_mtts([page])

    def eq_context(self, **changes):
        self.events, mtt = self.buffer()
        return pack("eqc", **dict(state=9, log_size=4, mtt_offset=mtt)
                    | changes)

    def create_eq(self, **changes):
        self.run("SW2HW_EQ", EQ, self.eq_context(**changes))
        self.run("MAP_EQ", EQ, value=(1 << 64) - 1)
        return self

    def cq_context(self, **changes):
        self.completions, mtt = self.buffer()
        self.cq_record = self.allocate()
        return pack("cqc", **dict(log_size=4, uar=UAR, eqn=EQ, mtt_offset=mtt,
                                  doorbell_record=self.cq_record) | changes)

    def create_cq(self, **changes):
        self.run("SW2HW_CQ", CQ, self.cq_context(**changes))
        return self

    def entry(self, layout, ring, index):
        """The entry of an EQ or CQ in its first pass, or None."""
        data = self.get(ring + (index + 1) * self.stride - 32, 32)
        return None if data[31] & 0x80 else unpack(layout, data)

    def event(self, index):
        return self.wait(lambda: self.entry("eqe", self.events, index))

    def completion(self, index):
        return self.wait(lambda: self.entry("cqe", self.completions, index))

    def mpt_context(self, index=MPT, **changes):
        self.region, mtt = self.buffer()
        return pack("mpt", **dict(
            key=index, region=1, local_read=1, local_write=1, pd=PD,
            start=self.region, length=PAGE, log_page_size=12, mtt_offset=mtt)
            | changes)

    def srq_context(self, **changes):
        return pack("srqc", **dict(
            srqn=SRQ, log_size=4, log_stride=1, pd=PD,
            mtt_offset=self.buffer()[1], doorbell_record=self.allocate())
            | changes)

    def qp_context(self, qpn=QP, **changes):
        """16 stamped send WQEs of 128 bytes, then 16 receives of 16."""
        self.queues, mtt = self.buffer()
        self.qp_record = self.allocate()
        self.put(self.queues, b"\xff" * 2048)
        return pack("qpc", **dict(
            local_qpn=qpn, pd=PD, uar=UAR, send_cqn=CQ, receive_cqn=CQ,
            log_sq_size=4, log_sq_stride=3, log_rq_size=4, mtt_offset=mtt,
            doorbell_record=self.qp_record, remote_write=1) | changes)

    def rtr_context(self, qpn=QP, **changes):
        """Connects the QP to itself."""
        return pack("qpc", **dict(
            local_qpn=qpn, remote_qpn=qpn, mtu=3, log_max_message=30,
            primary__dlid=1) | changes)

    def connect_qp(self, qpn=QP, **changes):
        self.run("INIT_PORT", 1)
        self.run("RST2INIT_QP", qpn, self.qp_context(qpn, **changes))
        self.run("INIT2RTR_QP", qpn, self.rtr_context(qpn))
        self.run("RTR2RTS_QP", qpn, pack("qpc", local_qpn=qpn))
        return self

    def write_wqe(self, index, opcode, *segments, **control):
        body = b"".join(segments)
        self.put(self.queues + 128 * index, pack("control", **dict(
            opcode=opcode, size=1 + len(body) // 16, signal=3) | control)
            + body)

    def send(self, index, opcode, *segments, qpn=QP, **control):
        """Returns the completion."""
        self.write_wqe(index, opcode, *segments, **control)
        self.ring(0x14, struct.pack(">I", qpn << 8))
        return self.completion(index)


@contextlib.contextmanager
def powered_on(cxemu, *settings, name="cx3-ib", options=(), vfs=0):
    with Standalone(cxemu, card(name, *settings), options=options,
                    vfs=vfs) as emulator:
        yield Hca(emulator)
