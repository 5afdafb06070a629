# SPDX-License-Identifier: GPL-2.0
"""DC on mlx5, ECE, and the work requests that self-posted queues use."""
import struct

import pytest

from lib.bare.mlx5 import PAGE, addresses
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import (NOP, PROTECTION_ERROR, QP_OPERATION_ERROR,
                                 RESERVED_KEY, SEND, WRITE, Bench,
                                 data_segment, remote_segment)

DCI, KEY = 5, 0x1122334455667788
DRAINED, KEY_VIOLATION, DCT_QUEUE = 0x1c, 0x1d, 6
MASKED_SWAP, MASKED_ADD, DUMP = 0x14, 0x15, 0x23
INVALID_REQUEST, ACCESS_ERROR, RETRY_EXCEEDED, ABORTED = 0x12, 0x13, 0x15, 0x22


class Target(Bench):
    """With a cyclic RMP, a key of all memory, and an EQ for DCTs' events."""

    def __init__(self, function, *settings, **card):
        super().__init__(function, *settings, **card)
        hca = self.hca
        _, self.dct_events = hca.create_eq(self.kernel_uar, DRAINED,
                                           KEY_VIOLATION)
        hca.put(self.dct_events, b"\xff" * PAGE)
        self.receives, self.receive_record = hca.allocate(), hca.allocate()
        self.rmp = hca.create(
            "CREATE_RMP", state=1, wq_type=1, basic_cyclic_rcv_wqe=1,
            log_wq_sz=1, log_wq_stride=4, pd=self.pd,
            dbr_addr=self.receive_record, tail=addresses([self.receives]))
        self.key = hca.create("CREATE_MKEY", **self.key_fields(
            access_mode_1_0=0, length64=1, rr=1, rw=1, a=1)) << 8
        self.memory = hca.allocate(2 * PAGE)

    def dct_fields(self, **changes):
        return {"pd": self.pd, "cqn": self.cq, "srqn_xrqn": self.rmp,
                "port": 1, "mtu": 3, "dc_access_key": KEY, "rwe": 1, "rae": 1,
                "atomic_mode": 3, **changes}

    def ready(self, **changes):
        self.dct = self.hca.create("CREATE_DCT", **self.dct_fields(**changes))
        self.receive_ring = 0
        self.make_qp(0, st=DCI, rq_type=3)
        for name, fields in self.steps():
            self.hca.run(name, **fields, ack_timeout=1)
        return self

    def vector(self, key=KEY):
        return struct.pack(">QI2xH", key, self.dct, 1)

    def write(self, key=KEY):
        self.post(WRITE, self.vector(key)
                  + remote_segment(self.key, self.memory + PAGE)
                  + data_segment(8, self.key, self.memory))

    def atomic(self, opcode, size, operands, modifier=None, offset=0):
        packed = b"".join(value.to_bytes(size, "big") for value in operands)
        self.post(opcode | (modifier or 8 + size // 8) << 24, self.vector()
                  + remote_segment(self.key, self.memory + PAGE + offset)
                  + packed.ljust(16, b"\0")
                  + data_segment(size, self.key, self.memory))

    def dct_event(self, index=0):
        """Returns its type, its type of queue and its number."""
        place = self.dct_events + 64 * index
        self.hca.wait(lambda: self.hca.get(place + 63, 1) != b"\xff")
        return struct.unpack(">xB50xB3xI4x", self.hca.get(place, 64))

    def query(self):
        return self.hca.run("QUERY_DCT", dctn=self.dct)


@pytest.fixture
def target(function):
    return Target(function)


@pytest.mark.parametrize("changes, status, reason", [
    ({"pd": 7}, 0x05, "no pd 0x7"),
    ({"srqn_xrqn": 7}, 0x05, "no srq 0x7"),
    ({"cqn": 7}, 0x05, "no cq 0x7"),
    ({"counter_set_id": 7}, 0x05, "no counter_set 0x7"),
    ({"port": 2}, 0x03, "no port 2"),
    ({"mtu": 0}, 0x03, "mtu is 0"),
    ({"my_addr_index": 8}, 0x03, "my_addr_index is 8"),
    ({"atomic_mode": 6}, 0x03, "atomic_mode is 6"),
    ({"cs_res": 2}, 0x03, "only to entries of 128 bytes"),
    ({"ece": 1}, 0x03, "does not offer ece_support")])
def test_bad_dct(target, changes, status, reason):
    target.hca.refuses("CREATE_DCT", status, reason,
                       **target.dct_fields(**changes))


@pytest.mark.parametrize("changes, status, reason", [
    ({}, 0x03, "a DCI has no receive queue"),
    ({"rq_type": 1}, 0x05, "no srq 0"),
    ({"rq_type": 3, "log_num_dci_stream_channels": 1}, 0x03, "0 to 0")])
def test_bad_dci(target, changes, status, reason):
    target.hca.refuses("CREATE_QP", status, reason,
                       **target.qp_fields(st=DCI, **changes))


def test_dc_needs_its_capability(function):
    target = Target(function, "caps.dct=0")
    target.hca.refuses("CREATE_DCT", 0x02, "dct is 0", **target.dct_fields())


def test_a_dct_is_no_qp(target):
    target.hca.refuses("2ERR_QP", 0x05, "another sort", qpn=target.ready().dct)


def test_a_dct_is_drained_before_it_goes(target):
    target.hca.refuses("DESTROY_DCT", 0x09, "not drained",
                       dctn=target.ready().dct)


def test_a_drained_dct_takes_nothing(target):
    target.ready().write()
    assert target.syndrome() == 0
    target.hca.run("DRAIN_DCT", dctn=target.dct)
    assert target.dct_event() == (DRAINED, DCT_QUEUE, target.dct)
    assert target.query()["state"] == 2
    target.write()
    assert target.syndrome(1) == RETRY_EXCEEDED
    target.hca.run("DESTROY_DCT", dctn=target.dct)
    assert target.hca.violations() == []


def test_draining_gives_back_the_receive_of_an_abandoned_message(target):
    """The key ends after the first packet, which only sending finds out."""
    hca = target.ready().hca
    short = hca.create("CREATE_MKEY", **target.key_fields(
        access_mode_1_0=2, len=2000, translations_octword_actual_size=1,
        tail=data_segment(1024, target.key, target.memory))) << 8
    hca.put(target.receives, data_segment(PAGE, target.key, target.memory))
    hca.put(target.receive_record, struct.pack(">I", 1))
    target.post(SEND, target.vector() + data_segment(2000, short, 0))
    assert target.syndrome() == PROTECTION_ERROR
    hca.run("DRAIN_DCT", dctn=target.dct)
    assert target.query()["state"] == 1
    assert target.dct_event()[0] == DRAINED
    assert target.entry(1)[54:56] == bytes([0x99, ABORTED])


@pytest.mark.parametrize("armed", [False, True])
def test_a_wrong_key_is_counted(target, armed):
    hca = target.ready().hca
    if armed:
        hca.run("ARM_DCT_FOR_KEY_VIOLATION", dct_number=target.dct)
    target.write(KEY ^ 1)
    assert target.syndrome() == ACCESS_ERROR
    assert target.query()["dc_access_key_violation_count"] == 1
    hca.run("DRAIN_DCT", dctn=target.dct)
    assert target.dct_event()[0] == (KEY_VIOLATION if armed else DRAINED)


@pytest.mark.parametrize("opcode, size, operands, after", [
    (MASKED_ADD, 4, [0x01010101, 0x00008000], 0x807f7e7d01000000),
    (MASKED_ADD, 4, [0x01010101, 0], 0x807f7e7d01010000),
    (MASKED_ADD, 8, [0x01010101, 1 << 15], 0x807f7e7e01000000),
    (MASKED_SWAP, 4, [0x12345678, 0xff, 0xff00, 0xff], 0x807f7e7dffff56ff),
    (MASKED_SWAP, 4, [0x12345678, 0xfe, 0xff00, 0xff], 0x807f7e7dfffffeff),
    (MASKED_SWAP, 8, [0, 1 << 63, 0xff << 48, 1 << 63], 0x80007e7dfffffeff)])
def test_masked_atomics(target, opcode, size, operands, after):
    before = 0x807f7e7dfffffeff
    hca = target.ready().hca
    hca.put(target.memory + PAGE, struct.pack("<Q", before))
    target.atomic(opcode, size, operands)
    assert target.syndrome() == 0
    assert hca.get(target.memory + PAGE, 8) == struct.pack("<Q", after)
    assert hca.get(target.memory, 8) == (
        struct.pack(">Q", before)[-size:].ljust(8, b"\0"))


@pytest.mark.parametrize("settings, dct, work, syndrome", [
    ([], {"atomic_mode": 1}, {}, INVALID_REQUEST),
    ([], {}, {"offset": 2}, INVALID_REQUEST),
    ([], {}, {"modifier": 9}, QP_OPERATION_ERROR),
    ([], {}, {"modifier": 10}, QP_OPERATION_ERROR),
    (["caps.atomic.atomic_size_dc=8"], {}, {}, QP_OPERATION_ERROR),
    (["caps.atomic.atomic_operations=7"], {}, {}, QP_OPERATION_ERROR)])
def test_bad_masked_atomic(function, settings, dct, work, syndrome):
    target = Target(function, *settings).ready(**dct)
    target.atomic(MASKED_ADD, 4, [1, 0], **work)
    assert target.syndrome() == syndrome


@pytest.mark.parametrize("key, syndrome", [(None, 0),
                                           (RESERVED_KEY, PROTECTION_ERROR)])
def test_dump_needs_a_key(target, key, syndrome):
    target.ready()
    target.post(DUMP, data_segment(1, key or target.key, target.memory))
    assert target.syndrome() == syndrome


def test_a_bare_doorbell_waits_for_no_copy(target):
    target.ready().write_wqe(NOP)
    target.ring(struct.pack(">II", 1 << 8, target.qp << 8))
    target.hca.run("NOP")
    assert target.entry(0)[63] == 0


def test_ece_is_echoed(function):
    target = Target(function, name="cx7-ib")
    hca = target.hca
    assert hca.run("CREATE_DCT", **target.dct_fields(ece=7))["ece"] == 7
    created = hca.run("CREATE_QP", **target.qp_fields(ece=1))
    target.qp = created["qpn"]
    answers = [hca.run(name, **fields, ece=ece)["ece"]
               for (name, fields), ece in zip(target.steps(), [0, 5, 0])]
    assert [created["ece"], *answers] == [1, 1, 5, 5]
    assert hca.run("QUERY_QP", qpn=target.qp)["ece"] == 5
