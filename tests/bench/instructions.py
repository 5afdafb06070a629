# SPDX-License-Identifier: GPL-2.0
"""Counts the instructions that a guest runs in each function of a driver."""
import os
import re
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cxvmlib import Guest, Node, build
from cxvmlib.cache import BUILD
from cxvmlib.kernel import DEFAULT_DISTRO

COUNTS = BUILD / "bench-instructions"
# As counter/counter.c has them.
MODULES, GRAIN, COUNT_BYTES = 0xffffffffc0000000, 16, 8
LONGEST_FUNCTION = 1 << 14


def counted(node: Node, kernel: bool = False) -> Node:
    """Only one such guest may run at a time."""
    folder = build.guest_programs("tests/bench/counter", DEFAULT_DISTRO)
    return replace(node, plugins=[f"{folder}/counter.so,counts={COUNTS}"
                                  + kernel * ",kernel=on"])


def outside_modules() -> int:
    """What the rest of the kernel has run, if counted() was asked for it."""
    with open(COUNTS, "rb") as file:
        file.seek(-COUNT_BYTES, os.SEEK_END)
        return int.from_bytes(file.read(), sys.byteorder)


class Meter:
    def __init__(self, guest: Guest, modules: str):
        """`modules` is a pattern for the names of those that count. No other
        may be loaded afterwards."""
        found = sorted(
            (int(address, 16), name, module) for address, name, module in
            re.findall(r"^(\w+) [tT] (\S+)\s+\[(\w+)\]$", guest.run(
                r"grep ' [tT] .*\]$' /proc/kallsyms").stdout, re.MULTILINE))
        self._starts = [address for address, _, _ in found]
        self._names = [name if re.fullmatch(modules, module) else ""
                       for _, name, module in found]

    def _read(self) -> Counter[str]:
        first, end = self._starts[0], self._starts[-1] + LONGEST_FUNCTION
        with open(COUNTS, "rb") as file:
            file.seek((first - MODULES) // GRAIN * COUNT_BYTES)
            data = file.read((end - first) // GRAIN * COUNT_BYTES)
        totals: Counter[str] = Counter()
        for place, count in enumerate(memoryview(data).cast("Q")):
            if count:
                nth = bisect_right(self._starts, first + place * GRAIN) - 1
                totals[self._names[nth]] += count
        del totals[""]
        return totals

    @contextmanager
    def counting(self) -> Iterator[Counter[str]]:
        """What it yields is filled in at the end."""
        spent: Counter[str] = Counter()
        before = self._read()
        yield spent
        spent.update(self._read() - before)

    @contextmanager
    def whole_kernel(self) -> Iterator[Counter[str]]:
        """Likewise, and the kernel outside its modules is under "kernel"."""
        with self.counting() as spent:
            before = outside_modules()
            yield spent
            spent["kernel"] = outside_modules() - before
