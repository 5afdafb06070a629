# SPDX-License-Identifier: GPL-2.0
"""Finds the reports of faults in a kernel's console output."""
import re

LINE = r"^\[[ \d.]+\] +"
REPORT = re.compile(
    LINE + r"(WARNING: |BUG: |UBSAN: |Oops|Kernel panic|Call Trace:|"
    r"kernel BUG|INFO: task .* blocked|DMA-API: |DMAR: .*fault)",
    re.MULTILINE)
# Verbs let a process register two regions in one page, as rping does. ib_core
# then maps the page twice, whatever the driver, and DMA debugging objects.
# Such a warning is these four lines that look like reports, in this order.
TWICE_REGISTERED = [re.compile(LINE + text, re.MULTILINE) for text in (
    r"DMA-API: .* cacheline tracking EEXIST",
    r"WARNING: .* add_dma_entry\+",
    r"Call Trace:",
    r"DMA-API: Mapped at:.*\n(.*\n){1,4}.* ib_umem_get\+")]
# DMA debugging falls silent after this many warnings; its default is one.
DMA_WARNINGS = 20


def first_report(console: str) -> int | None:
    """Returns where the first report starts."""
    starts = [found.start() for found in REPORT.finditer(console)]
    size = len(TWICE_REGISTERED)
    while len(starts) >= size and all(
            line.match(console, start)
            for line, start in zip(TWICE_REGISTERED, starts)):
        del starts[:size]
    return starts[0] if starts else None
