# SPDX-License-Identifier: GPL-2.0
"""--resume records results by commit, and runs only what has not passed.

The ledger has a line of JSON for each group (see groups.py) that ran to its
end. A group runs again, whole, unless each of its tests has passed.
"""
import json
import os
import subprocess
from contextlib import suppress

import pytest

from cxvmlib.cache import digest

from .groups import grouped


def state_of(top):
    """Names the commit, and any changes to it that git does not ignore."""
    def git(*arguments):
        done = subprocess.run(["git", "-C", top, *arguments],
                              capture_output=True)
        if done.returncode:
            raise pytest.UsageError("results are recorded by commit, and git "
                                    f"says: {os.fsdecode(done.stderr)}")
        return os.fsdecode(done.stdout)

    commit = git("rev-parse", "HEAD")[:12]
    names = (git("diff", "-z", "--name-only", "--no-renames", "HEAD")
             + git("ls-files", "-z", "--others", "--exclude-standard"))
    changes = [part for name in sorted(filter(None, names.split("\0")))
               for part in (ascii(name), *_content(top / name))]
    return f"{commit}-{digest(*changes)}" if changes else commit


def _content(path):
    if path.is_symlink():
        return [ascii(os.readlink(path))]
    return [oct(path.stat().st_mode), path] if path.is_file() else []


class Ledger:
    """Each process that runs tests has one, and they share the file."""

    def __init__(self, config):
        self._top = config.rootpath.parent
        self._state = state_of(self._top)
        self._file = self._top / f"build/results/{self._state}.jsonl"
        self._file.parent.mkdir(parents=True, exist_ok=True)
        self._file.touch()
        self._earlier = dict(self._entries())
        self._done, self._groups, self._now = set(), {}, {}

    def _entries(self):
        for line in self._file.read_text().splitlines():
            # A run that was killed may have left part of a line.
            with suppress(json.JSONDecodeError):
                yield from json.loads(line).items()

    def _write(self, results):
        if state_of(self._top) == self._state:
            with open(self._file, "ab", buffering=0) as file:
                file.write(f"\n{json.dumps(results)}".encode())

    def pytest_collection_finish(self, session):
        for group in grouped(session.items):
            ids = [item.nodeid for item in group]
            self._groups[ids[-1]] = ids
            if all(self._earlier.get(name) == "passed" for name in ids):
                self._done.update(ids)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item, nextitem):
        """Reports an earlier pass again, so that the totals cover it."""
        if item.nodeid not in self._done:
            return None
        item.ihook.pytest_runtest_logreport(report=pytest.TestReport(
            item.nodeid, item.location, {}, "passed", None, "call",
            earlier=True))
        # The test before this one may have left fixtures for it.
        item.session._setupstate.teardown_exact(nextitem)
        return True

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self._now[report.nodeid] = "failed"
        elif report.when == "call":
            self._now.setdefault(report.nodeid, "passed")
        if report.when == "teardown" and report.nodeid in self._groups:
            # Any test may be the cause of a bad verdict on their guest.
            self._write({name: "failed" if report.failed
                         else self._now.get(name, "failed")
                         for name in self._groups[report.nodeid]})

    def pytest_report_teststatus(self, report):
        return ("passed", "", "") if hasattr(report, "earlier") else None

    def pytest_terminal_summary(self, terminalreporter):
        say = terminalreporter.line
        passed = terminalreporter.stats.get("passed", [])
        say(f"{sum(hasattr(report, 'earlier') for report in passed)} of the "
            f"passes are from earlier runs; the results are in {self._file}")
        failed = {name for name, outcome in self._entries()
                  if outcome == "failed"}
        for report in passed:
            if report.nodeid in failed:
                say(f"has also failed on this source: {report.nodeid}")
        if state_of(self._top) != self._state:
            say("the source changed during the run; no result was recorded "
                "after that")


def pytest_addoption(parser):
    parser.addoption("--resume", action="store_true",
                     help=__doc__.partition("\n")[0])


def pytest_configure(config):
    if config.getoption("resume"):
        config.pluginmanager.register(Ledger(config))
