# SPDX-License-Identifier: GPL-2.0
"""Signature handover on mlx5: the fields made, and the errors found."""
import random
import struct
from itertools import product

import pytest

from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import (BIND_ERROR, PROTECTION_ERROR, READ,
                                 RESERVED_KEY, SMALL_FENCE, WRITE, Bench,
                                 data_segment, remote_segment)
from lib.bare.mlx5_signature import (APP_TAG, BLOCK, CRC, IP, REF_TAG,
                                     SignatureKey)

COUNT, STRIDE = 5, BLOCK + 8
BLOCKS = [random.Random(seed).randbytes(BLOCK) for seed in range(COUNT)]
GUARD, APP, REF = 1 << 13, 1 << 12, 1 << 11
SIGNATURE_ERROR = 0xc


def crc(data):
    """The remainder by T10's polynomial."""
    value = int.from_bytes(data, "big") << 16
    while value >> 16:
        value ^= 0x18bb7 << value.bit_length() - 17
    return value


def guard(kind, data):
    if kind == CRC:
        return crc(data)
    return 0xffff - (int.from_bytes(data, "big") % 0xffff or 0xffff)


def stream(kind):
    """The blocks as a domain with that guard has them."""
    return bytearray(b"".join(
        data + struct.pack(">HHI", guard(kind, data), APP_TAG, REF_TAG + index)
        if kind else data for index, data in enumerate(BLOCKS)))


class Signed:
    """A key with a signature, and plain memory for the wire's bytes."""

    def __init__(self, function):
        self.qp = Bench(function).another_qp()
        self.hca, self.seen = self.qp.hca, 0
        self.key = SignatureKey(self.qp)
        self.memory, self.wire = self.hca.allocate(), self.hca.allocate()

    def register(self, memory, wire, skip=None, **options):
        klm = data_segment(len(stream(memory)), RESERVED_KEY, self.memory)
        wqes = self.key.registration(options.pop("entries", klm),
                                     len(stream(memory)), memory, wire,
                                     **options)
        for opcode, body, key in wqes[:skip]:
            self.qp.post(opcode, body, SMALL_FENCE, key, signaled=False)

    def move(self, opcode, length):
        """A peer's read or write. Returns the errors that come before its end,
        as (syndrome, domain, offset, the field found)."""
        self.qp.post(opcode, remote_segment(self.key.key, 0) + data_segment(
            length, RESERVED_KEY, self.wire), SMALL_FENCE)
        errors = []
        while True:
            entry, self.seen = self.qp.completion(self.seen), self.seen + 1
            if entry[63] >> 4 != SIGNATURE_ERROR:
                self.syndrome = self.qp.syndrome(self.seen - 1)
                return errors
            syndrome, domain, key, offset = struct.unpack_from(">HxBIQ",
                                                               entry, 32)
            assert key == self.key.key
            errors.append((syndrome, domain, offset,
                           entry[16:20] + entry[24:28]))


@pytest.fixture
def card(function):
    return Signed(function)


def test_the_reference_crc_has_its_check_value():
    assert crc(b"123456789") == 0xd0db


@pytest.mark.parametrize("memory, wire", product([0, CRC, IP], repeat=2))
@pytest.mark.parametrize("opcode", [READ, WRITE])
def test_fields_are_inserted_stripped_and_passed(card, opcode, memory, wire):
    sides = [(card.memory, stream(memory)), (card.wire, stream(wire))]
    source, (target, wanted) = sides if opcode == READ else sides[::-1]
    card.hca.put(*source)
    card.register(memory, wire)
    assert card.move(opcode, len(stream(wire))) == []
    assert card.hca.get(target, len(wanted) + 8) == wanted + bytes(8)
    assert card.hca.violations() == []


def test_a_repeated_block_keeps_fields_apart(card):
    fields, wire = card.hca.allocate(), stream(CRC)
    card.hca.put(card.wire, wire)
    card.register(CRC, CRC, entries=card.key.interleaved(
        COUNT, RESERVED_KEY, card.memory, fields))
    assert card.move(WRITE, len(wire)) == []
    assert card.hca.get(card.memory, COUNT * BLOCK) == stream(0)
    assert card.hca.get(fields, 8 * COUNT) == b"".join(
        wire[end - 8:end] for end in range(STRIDE, len(wire) + 1, STRIDE))


@pytest.mark.parametrize("byte, syndrome", [
    (0, GUARD), (BLOCK + 1, GUARD), (BLOCK + 2, APP), (BLOCK + 7, REF)])
@pytest.mark.parametrize("opcode, domain", [(WRITE, 0), (READ, 1)])
def test_the_first_bad_block_is_reported(card, opcode, domain, byte, syndrome):
    data = stream(CRC)
    for block in 1, 3:
        data[block * STRIDE + byte] ^= 0x10
    card.hca.put(card.memory if domain else card.wire, data)
    card.register(CRC, CRC)
    assert card.move(opcode, len(data)) == [
        (syndrome, domain, STRIDE, data[STRIDE + BLOCK:2 * STRIDE])]
    assert card.syndrome == 0
    assert card.hca.get(card.wire if domain else card.memory,
                        len(data)) == data


def test_a_key_is_armed_again_by_parity(card):
    counts = []
    for parity in 1, 1, 0:
        card.register(0, CRC, parity=parity)
        counts.append(len(card.move(WRITE, STRIDE)))
    assert counts == [1, 0, 1]


@pytest.mark.parametrize("field, options, syndromes", [
    ("0000ffff00000000", {"escape": 1}, []),
    ("0000ffff00000000", {"escape": 2}, [GUARD | APP | REF]),
    ("0000ffffffffffff", {"escape": 2}, []),
    ("0000ffffffffffff", {"check": 0x0f}, [REF]),
    ("0000ffffffffffff", {"check": 0x30, "app_mask": 0}, [])])
def test_what_is_not_checked(card, field, options, syndromes):
    card.hca.put(card.wire, BLOCKS[0] + bytes.fromhex(field))
    card.register(0, CRC, **options)
    assert [error[0] for error in card.move(WRITE, STRIDE)] == syndromes


def test_the_flip_fault_inverts_one_bit_once(card):
    card.hca.put(card.memory, stream(0))
    card.hca.fault(f"flip={2 * STRIDE - 1}")
    for bit in 1, 0:
        wanted = stream(CRC)
        wanted[2 * STRIDE - 1] ^= bit
        card.register(0, CRC)
        assert card.move(READ, len(wanted)) == []
        assert card.hca.get(card.wire, len(wanted)) == wanted


def test_the_key_ends_with_its_last_block(card):
    card.register(0, CRC)
    card.qp.post(WRITE, remote_segment(RESERVED_KEY, 0) + data_segment(
        COUNT * STRIDE + 1, card.key.key, 0), SMALL_FENCE)
    assert card.qp.syndrome() == PROTECTION_ERROR


def test_each_registration_needs_its_psvs(card):
    card.register(0, CRC)
    card.move(READ, STRIDE)
    card.register(0, CRC, skip=1)
    card.move(READ, STRIDE)
    assert card.syndrome
    card.hca.objects_to("no SET_PSV has prepared")


@pytest.mark.parametrize("options, reason", [
    ({"selector": 7}, "unknown size of block"),
    ({"escape": 3}, "both escapes")])
def test_bad_bsf(card, options, reason):
    card.register(0, CRC, **options)
    assert card.qp.syndrome() == BIND_ERROR
    card.hca.objects_to(reason)


def test_psvs_need_the_capability(function):
    bench = Bench(function, "caps.sho=0")
    bench.hca.refuses("CREATE_PSV", 0x02, "sho is 0", num_psv=1, pd=bench.pd)
