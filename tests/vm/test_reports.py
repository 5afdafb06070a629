# SPDX-License-Identifier: GPL-2.0
"""Of the kernel's reports, only others' overlapping mappings are excused."""
import pytest

from cxvmlib.reports import first_report

OVERLAP = "DMA-API: connectx_core 0000:01:00.0: cacheline tracking EEXIST"
REGION = "ib_umem_get+0x538/0x5e0 [ib_uverbs]"
NVME = "nvme_rdma_alloc_qe+0x8c/0x150 [nvme_rdma]"
OURS = "cx_map_pages+0x38/0xe0 [connectx_core]"
KASAN = "BUG: KASAN: slab-use-after-free in cx_poll+0x1/0x2"


def overlap(caller, *meanwhile):
    return [OVERLAP,
            "WARNING: CPU: 0 PID: 1 at debug.c:601 add_dma_entry+0x3ae/0x3f0",
            *meanwhile, "Call Trace:", " <TASK>", "DMA-API: Mapped at:",
            " debug_dma_map_sg+0x19f/0x610", " __dma_map_sg_attrs+0x1d9/0x330",
            " dma_map_sgtable+0x80/0xc0", f" {caller}"]


@pytest.mark.parametrize("lines, first", [
    (["all is well"], None),
    ([KASAN], 0),
    (overlap(REGION) * 2, None),
    (overlap(NVME), None),
    (overlap(OURS), 0),
    (overlap(REGION) + [KASAN], 9),
    (overlap(REGION, KASAN), 0),
    (overlap(OURS) + overlap(REGION), 0),
])
def test_first_report(lines, first):
    console = "".join(f"[   12.345678] {line}\n" for line in lines)
    start = first_report(console)
    assert first == (start and console.count("\n", 0, start))
