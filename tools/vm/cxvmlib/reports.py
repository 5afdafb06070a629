# SPDX-License-Identifier: GPL-2.0
"""Finds the reports of faults in a kernel's console output."""
import re

LINE = r"^\[[ \d.]+\] +"
REPORT = re.compile(
    LINE + r"(WARNING: |BUG: |UBSAN: |Oops|Kernel panic|Call Trace:|"
    r"kernel BUG|INFO: task .* blocked|DMA-API: |DMAR: .*fault)",
    re.MULTILINE)
# DMA debugging objects to two mappings in one cache line. Under any driver,
# ib_core makes them for two regions in one page, as rping has, and NVMe for
# its 16-byte responses. Such a warning has these four report-like lines.
OTHERS_OVERLAP = [re.compile(LINE + text, re.MULTILINE) for text in (
    r"DMA-API: .* cacheline tracking EEXIST",
    r"WARNING: .* add_dma_entry\+",
    r"Call Trace:",
    r"DMA-API: Mapped at:.*\n(.*\n){1,4}.*( ib_umem_get\+|\[nvmet?_rdma\])")]
# DMA debugging falls silent after this many warnings; its default is one.
DMA_WARNINGS = 20


def first_report(console: str) -> int | None:
    """Returns where the first report starts."""
    starts = [found.start() for found in REPORT.finditer(console)]
    size = len(OTHERS_OVERLAP)
    while len(starts) >= size and all(
            line.match(console, start)
            for line, start in zip(OTHERS_OVERLAP, starts)):
        del starts[:size]
    return starts[0] if starts else None
