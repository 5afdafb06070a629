# SPDX-License-Identifier: GPL-2.0
"""Keeps each test's last time in build/times.tsv, and prints the slowest.

The measure is CPU time, with that of guests, emulators and compilers, since
the time on the clock depends on what else the host runs. A fixture's cost goes
to the tests that start and end it.
"""
import os
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from cxvmlib.cache import locked

SHOWN = 10
# Of the fields that follow the name in /proc/PID/stat.
PARENT, TICKS = 1, slice(11, 15)


def cpu_seconds():
    """Of this process and all its descendants, running or ended."""
    children, ticks = defaultdict(list), {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            stat = Path("/proc", pid, "stat").read_bytes()
            fields = stat.rpartition(b")")[2].split()
            children[int(fields[PARENT])].append(int(pid))
            ticks[int(pid)] = sum(map(int, fields[TICKS]))
    family = [os.getpid()]
    for pid in family:
        family += children[pid]
    return sum(map(ticks.get, family)) / os.sysconf("SC_CLK_TCK")


class Times:
    def __init__(self, config):
        self._file = config.rootpath.parent / "build/times.tsv"
        self._spent = cpu_seconds()
        self._cpu, self._clock = Counter(), Counter()

    def pytest_collection_finish(self):
        self._spent = cpu_seconds()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self):
        report = yield
        if report.when == "teardown":
            before, self._spent = self._spent, cpu_seconds()
            report.cpu_seconds = max(self._spent - before, 0)
        return report

    def pytest_runtest_logreport(self, report):
        self._clock[report.nodeid] += report.duration
        if hasattr(report, "cpu_seconds"):
            self._cpu[report.nodeid] = report.cpu_seconds

    def _save(self):
        with locked(self._file.parent):
            self._file.touch()
            rows = {line.rpartition("\t")[2]: line
                    for line in self._file.read_text().splitlines()[1:]}
            rows |= {name: f"{cpu:.2f}\t{self._clock[name]:.2f}\t{name}"
                     for name, cpu in self._cpu.items()}
            lines = sorted(rows.values(), reverse=True,
                           key=lambda line: float(line.partition("\t")[0]))
            fresh = self._file.with_suffix(".new")
            fresh.write_text("\n".join(["cpu\tclock\ttest", *lines, ""]))
            fresh.replace(self._file)

    def pytest_terminal_summary(self, terminalreporter, config):
        if not self._cpu or hasattr(config, "workerinput"):
            return
        self._save()
        modules = Counter()
        for name, cpu in self._cpu.items():
            modules[name.partition("::")[0]] += cpu
        terminalreporter.section(
            f"{self._cpu.total():.0f} CPU seconds; all are in {self._file}")
        for costs in (modules, self._cpu):
            for name, cpu in costs.most_common(SHOWN):
                if cpu >= 1:
                    terminalreporter.line(f"{cpu:7.1f}  {name}")


def pytest_configure(config):
    config.pluginmanager.register(Times(config))
