# SPDX-License-Identifier: GPL-2.0
"""Page faults on mlx5: what is reported, what waits, and what is refused."""
import random
import struct

import pytest

from lib.bare.mlx5 import PAGE, Fields, addresses
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import (FETCH_ADD, NOP, PROTECTION_ERROR, READ,
                                 RESERVED_KEY, SEND, SMALL_FENCE, UMR, WRITE,
                                 Bench, data_segment, remote_segment)

PAGE_FAULT, NULL_KEY, KSM, ODP_PAGE = 0x0c, 0x600, 3, 2 << 1
READABLE, PRESENT = 1, 3
FLUSHED = 0x05
SIZE = 2 * PAGE
CONTENTS = random.Random(1).randbytes(SIZE)


class Paged:
    """Two regions at address 0: `pinned`, and `key` with the given rights."""

    def __init__(self, function, *settings, rights=(PRESENT, 0),
                 name="cx6-ib"):
        self.bench = bench = Bench(function, *settings, name=name)
        self.hca = hca = bench.hca
        _, self.events = hca.create_eq(bench.kernel_uar, PAGE_FAULT)
        self.qp, self.helper = bench.another_qp(), bench.another_qp()
        self.pages, self.others = hca.allocate(SIZE), hca.allocate(SIZE)
        self.key = self.region(self.pages, rights)
        self.pinned = self.region(self.others, (PRESENT, PRESENT))

    def region(self, start, rights, **changes):
        tail = addresses([start | rights[0], start + PAGE | rights[1]])
        return self.hca.create("CREATE_MKEY", **self.bench.key_fields(**{
            "pg_access": 1, "rr": 1, "rw": 1, "a": 1, "len": SIZE,
            "translations_octword_actual_size": 1, "tail": tail,
            **changes})) << 8

    def post(self, opcode, local, remote):
        if opcode == SEND:
            self.qp.post_receive(data_segment(SIZE, remote, 0))
            self.qp.post(SEND, data_segment(SIZE, local, 0))
        elif opcode == FETCH_ADD:
            self.qp.post(opcode, remote_segment(remote, PAGE) + bytes(16)
                         + data_segment(8, local, PAGE))
        else:
            self.qp.post(opcode, remote_segment(remote, 0)
                         + data_segment(SIZE, local, 0))

    def fault(self, index=0):
        """Returns the event's data, and the fields that answer it."""
        place = self.events + 64 * index
        self.hca.wait(lambda: self.hca.get(place + 1, 1)[0] == PAGE_FAULT)
        event = self.hca.get(place, 64)
        number = int.from_bytes(event[57:60], "big")
        return event[32:56], {
            "page_fault_type": event[56], "wq_number": number, "fault_token":
            number if event[3] else int.from_bytes(event[44:48], "big")}

    def bring_pages(self):
        self.helper.post(UMR, struct.pack(">B3xH42x", 0xc0, 4) + bytes(64)
                         + addresses([self.pages | PRESENT,
                                      self.pages + PAGE | PRESENT, *6 * [0]]),
                         SMALL_FENCE, self.key)

    def syndromes(self, count):
        return [self.bench.syndrome(index) for index in range(count)]


@pytest.mark.parametrize("opcode, remote, kind, into_key", [
    (SEND, False, 1, False), (WRITE, False, 1, False), (READ, False, 3, True),
    (SEND, True, 2, True), (WRITE, True, 6, True), (READ, True, 4, False)])
def test_work_waits_while_another_qp_goes_on(function, opcode, remote, kind,
                                             into_key):
    card = Paged(function)
    source, target = card.others, card.pages
    if not into_key:
        source, target = target, source
    card.hca.put(source, CONTENTS)
    card.post(opcode, *(card.pinned, card.key)[::1 if remote else -1])

    data, answer = card.fault()
    assert answer["page_fault_type"] == kind
    if kind == 4:
        assert data == struct.pack(">II4xIQ", 0, card.key, PAGE, PAGE)
    elif kind == 6:
        assert data == struct.pack(">II2xHIQ", PAGE, card.key, 1024, 0, 0)
    else:
        assert answer["wq_number"] == card.qp.qp
        assert data[:8] == struct.pack(">I4x", PAGE)

    # Pages alone do not end the wait.
    card.bring_pages()
    card.helper.post(NOP)
    assert card.bench.completion(1)[57:60] == card.helper.qp.to_bytes(3, "big")
    assert card.hca.get(target, SIZE) == CONTENTS[:PAGE] + bytes(PAGE)

    card.hca.run("PAGE_FAULT_RESUME", **answer)
    assert not any(card.syndromes(4 if opcode == SEND else 3))
    assert card.hca.get(target, SIZE) == CONTENTS
    assert card.hca.status()["page_faults"] == 1
    assert card.hca.violations() == []


@pytest.mark.parametrize("opcode, remote, syndrome", [
    (WRITE, False, PROTECTION_ERROR), (READ, False, PROTECTION_ERROR),
    (FETCH_ADD, False, PROTECTION_ERROR),
    (SEND, True, PROTECTION_ERROR), (WRITE, True, FLUSHED),
    (READ, True, FLUSHED), (FETCH_ADD, True, FLUSHED)])
def test_an_error_fails_that_qp_alone(function, opcode, remote, syndrome):
    """A QP that refuses its own request is flushed before it hears of it."""
    card = Paged(function)
    card.post(opcode, *(card.pinned, card.key)[::1 if remote else -1])
    card.hca.run("PAGE_FAULT_RESUME", **card.fault()[1], error=1)
    assert card.syndromes(1) == [syndrome]
    states = [card.hca.run("QUERY_QP", qpn=each.qp)["state"]
              for each in (card.qp, card.helper)]
    assert states == [6, 3]


def test_a_page_that_stays_absent_faults_again(function):
    card = Paged(function)
    card.post(WRITE, card.key, card.pinned)
    first = card.fault()[1]
    card.hca.run("PAGE_FAULT_RESUME", **first)
    assert card.fault(1)[1]["fault_token"] != first["fault_token"]
    card.hca.refuses("PAGE_FAULT_RESUME", 0x05, "is open", **first)


@pytest.mark.parametrize("opcode, faults", [(READ, 0), (WRITE, 1),
                                            (FETCH_ADD, 1)])
def test_a_page_can_be_read_only(function, opcode, faults):
    card = Paged(function, rights=(READABLE, READABLE))
    card.post(opcode, card.pinned, card.key)
    if faults:
        card.fault()
    else:
        assert card.syndromes(1) == [0]
    assert card.hca.status()["page_faults"] == faults


@pytest.mark.parametrize("field", ["page_fault_type", "wq_number"])
def test_the_answer_must_match(function, field):
    card = Paged(function)
    card.post(WRITE, card.key, card.pinned)
    card.hca.refuses("PAGE_FAULT_RESUME", 0x03, "has the type 1",
                     **card.fault()[1] | {field: 2})


@pytest.mark.parametrize("command", ["2ERR_QP", "2RST_QP", "DESTROY_QP"])
@pytest.mark.parametrize("opcode", [SEND, READ])
def test_a_late_answer_is_harmless(function, command, opcode):
    card = Paged(function)
    card.post(opcode, card.key, card.pinned)
    answer = card.fault()[1]
    card.hca.run(command, qpn=card.qp.qp)
    card.hca.run("PAGE_FAULT_RESUME", **answer, error=1)
    assert card.hca.violations() == []


def test_only_what_the_page_lists_can_wait(function):
    card = Paged(function, name="cx5-ib")
    card.post(FETCH_ADD, card.key, card.pinned)
    assert card.syndromes(1) == [PROTECTION_ERROR]
    assert card.hca.status()["page_faults"] == 0


def test_a_hole_in_an_indirect_key_faults(function):
    card = Paged(function)
    card.hca.put(card.others, CONTENTS)
    entries = (data_segment(0, card.pinned, PAGE)
               + data_segment(0, NULL_KEY, 0))
    outer = card.region(0, (0, 0), access_mode_1_0=KSM, tail=entries,
                        translations_octword_actual_size=2)
    card.qp.post(READ, remote_segment(outer, 0)
                 + data_segment(SIZE, RESERVED_KEY, card.pages))
    assert card.fault()[0] == struct.pack(">II4xIQ", 0, outer, PAGE, PAGE)
    card.hca.wait(lambda: card.hca.get(card.pages, PAGE) == CONTENTS[PAGE:])
    query = card.hca.run("QUERY_MKEY", mkey_index=outer >> 8)
    assert query.data[-32:] == entries


def test_a_translation_must_be_loaded_before_use(function):
    card = Paged(function)
    key = card.region(card.pages, (PRESENT, PRESENT), len=0)
    card.helper.post(UMR, struct.pack(">B7xQ32x", 0xc0, 1)
                     + Fields("mkc", len=3 * PAGE).data, SMALL_FENCE, key)
    assert card.syndromes(1) == [0]
    card.qp.post(WRITE, remote_segment(card.pinned, 0)
                 + data_segment(8, key, SIZE))
    assert card.syndromes(2) == [0, PROTECTION_ERROR]
    card.hca.objects_to("translation 2 was never loaded")


@pytest.mark.parametrize("field, reason", [
    ("rc_odp_caps__srq_receive", None),
    ("ud_odp_caps__srq_receive", "srq_receive is 1, outside 0 to 0"),
    ("uc_odp_caps__send", "cannot be changed"),
    ("mem_page_fault", "does not offer mem_page_fault")])
def test_what_a_driver_may_turn_on(function, field, reason):
    hca = function().boot()

    def current():
        return Fields("odp_cap", hca.run("QUERY_HCA_CAP",
                                         op_mod=ODP_PAGE | 1).data[16:])

    page = current()
    assert not page[field]
    page[field] = 1
    setting = {"op_mod": ODP_PAGE,
               "capability": int.from_bytes(page.data, "big")}
    if reason:
        hca.refuses("SET_HCA_CAP", 0x03, reason, **setting)
    else:
        hca.run("SET_HCA_CAP", **setting)
        assert current()[field]
