# SPDX-License-Identifier: GPL-2.0
"""How much memory a guest's kernel and the emulator hold."""
import re
from pathlib import Path

from .rig import Rig

PAGE = 4096
# Frees what is only cached, waits for RCU to free what it has put off, and
# folds the per-CPU counts into the totals.
READ_MEMORY = """
echo 3 >/proc/sys/vm/drop_caches && sleep 0.3
for cache in /sys/kernel/slab/*; do
    [ -L "$cache" ] || echo 1 >"$cache/shrink"
done
echo 1 >/proc/sys/vm/stat_refresh && cat /proc/zoneinfo /proc/slabinfo
"""
# Pages that are free, are a process's or a file's, or are counted by object.
OTHER_PAGES = ("pages free", "count:", "nr_anon_pages", "nr_file_pages",
               "nr_page_table_pages", "nr_slab_reclaimable",
               "nr_slab_unreclaimable")


def kernel_bytes(report: str) -> int:
    """Takes /proc/zoneinfo and /proc/slabinfo.

    MemFree alone is too coarse: it misses the CPUs' own lists of free pages,
    which hold megabytes, and counts half-empty slabs as full.
    """
    def pages(name: str) -> int:
        found = re.findall(rf"^ +{name} +(\d+)$", report, re.MULTILINE)
        if not found:
            raise ValueError(f"/proc/zoneinfo has no '{name}'")
        return sum(map(int, found))

    slabs = re.findall(r"^\S+ +(\d+) +\d+ +(\d+) .*: tunables", report,
                       re.MULTILINE)
    return (PAGE * (pages("managed") - sum(map(pages, OTHER_PAGES)))
            + sum(int(objects) * int(size) for objects, size in slabs))


def firmware_bytes(rig: Rig) -> int:
    return PAGE * sum(int(card["pages"])
                      for card in rig.emulator.control("status")["cards"])


def host_bytes(rig: Rig) -> int:
    """What the guest's kernel holds, less what it has lent to firmware."""
    return (kernel_bytes(rig.guest.run(READ_MEMORY).stdout)
            - firmware_bytes(rig))


def emulator_bytes(rig: Rig) -> int:
    """Its own memory, without the guests' that it has mapped."""
    status = Path(f"/proc/{rig.emulator.pid}/status").read_text()
    return 1024 * int(re.findall(r"RssAnon:\s+(\d+) kB", status)[0])
