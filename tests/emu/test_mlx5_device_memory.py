# SPDX-License-Identifier: GPL-2.0
"""Device memory on mlx5: its blocks, its window in the BAR, and its keys."""
import pytest

from lib.bare.mlx5 import PAGE
from lib.bare.mlx5 import function_fixture  # noqa: F401
from lib.bare.mlx5_bench import (PROTECTION_ERROR, READ, RESERVED_KEY, WRITE,
                                 Bench, data_segment, remote_segment)

WINDOW, TOTAL = 0x1f00000, 128 << 10
MEMIC = {"access_mode_4_2": 1, "access_mode_1_0": 1,
         "translations_octword_size": 0, "rr": 1, "rw": 1}


def request(size, **changes):
    return {"memic_size": size, "range_start_addr": WINDOW,
            "range_size": PAGE, **changes}


def allocate(hca, size, **changes):
    return hca.run("ALLOC_MEMIC", **request(size, **changes))[
        "memic_start_addr"]


@pytest.fixture
def bench(function):
    return Bench(function)


def test_blocks_fill_a_range_from_its_end(bench):
    hca = bench.hca
    assert allocate(hca, 64) == WINDOW + PAGE - 64
    assert allocate(hca, 64, log_memic_addr_alignment=5) == WINDOW + 2048
    assert allocate(hca, 2048) == WINDOW
    assert hca.attempt("ALLOC_MEMIC", **request(2048))["status"] == 0x0f
    assert hca.attempt("ALLOC_MEMIC", **request(
        TOTAL - 2048, range_size=2 * TOTAL))["status"] == 0x08
    assert hca.violations() == []


@pytest.mark.parametrize("changes, reason", [
    ({"memic_size": 0}, "not a multiple"),
    ({"memic_size": 96}, "not a multiple"),
    ({"log_memic_addr_alignment": 7}, "is 7, outside 0 to 6"),
    ({"range_start_addr": WINDOW - PAGE}, "not in the window"),
    ({"range_size": 2 << 20}, "not in the window")])
def test_bad_request(bench, changes, reason):
    bench.hca.refuses("ALLOC_MEMIC", 0x03, reason, **request(64) | changes)


def test_a_block_is_freed_whole(bench):
    bench.hca.refuses("DEALLOC_MEMIC", 0x05, "no block of 64", memic_size=64,
                      memic_start_addr=allocate(bench.hca, 128))


def test_contents_outlast_their_block(bench):
    hca, address = bench.hca, allocate(bench.hca, 64)
    for place in address - 4, address:
        hca.write(place, 0x1234)
    assert (hca.read(address - 4), hca.read(address)) == (0, 0x1234)
    hca.run("DEALLOC_MEMIC", memic_start_addr=address, memic_size=64)
    assert hca.read(address) == 0
    assert hca.read(allocate(hca, 64)) == 0x1234
    hca.objects_to("which is not allocated")


def test_a_key_is_based_at_zero_and_keeps_its_block(bench):
    hca, qp = bench.hca, bench.another_qp()
    address, host = allocate(hca, 128), hca.allocate()
    key = hca.create("CREATE_MKEY", **bench.key_fields(
        **MEMIC, start_addr=address + 64, len=16)) << 8
    hca.put(host, b"sent")
    hca.card.write(0, address + 72, b"kept")
    qp.post(WRITE, remote_segment(key, 4)
            + data_segment(4, RESERVED_KEY, host))
    qp.post(READ, remote_segment(key, 4) + data_segment(8, RESERVED_KEY, host))
    qp.post(WRITE, remote_segment(key, 0) + data_segment(4, key, 13))
    assert [qp.syndrome(index) for index in range(3)] == [
        0, 0, PROTECTION_ERROR]
    assert hca.get(host, 8) == b"sentkept"
    assert hca.card.read(0, address + 68, 4) == b"sent"
    hca.refuses("DEALLOC_MEMIC", 0x09, "still has", memic_start_addr=address,
                memic_size=128)


def test_a_key_lies_within_one_block(bench):
    allocate(bench.hca, 64)
    bench.hca.refuses("CREATE_MKEY", 0x05, "holds 65", **bench.key_fields(
        **MEMIC, start_addr=allocate(bench.hca, 64), len=65))
