# SPDX-License-Identifier: GPL-2.0
"""Fixtures for every test, and the closing line."""
import re

import pytest
from xdist.scheduler import LoadScopeScheduling

from cxvmlib import build, emulator

# The modules of this package share a guest, and so a worker.
ONE_GUEST = "guest/debug_kernel"
LONGEST = re.compile(f"{ONE_GUEST}|reload|pyverbs|compare|roce|port_types|"
                     "build|lint")


class LongestFirst(LoadScopeScheduling):
    """Leaves no worker alone with a long module at the end."""

    def _split_scope(self, nodeid):
        shared = ONE_GUEST in nodeid
        return ONE_GUEST if shared else super()._split_scope(nodeid)

    def _assign_work_unit(self, node):
        for scope in [*filter(LONGEST.search, self.workqueue)]:
            self.workqueue.move_to_end(scope, last=False)
        super()._assign_work_unit(node)


def pytest_xdist_make_scheduler(config, log):
    return LongestFirst(config, log)


@pytest.fixture(scope="session")
def programs():
    """The folder that holds our test programs, built for the default guest."""
    return build.guest_programs("tests/guest/programs", "debian13")


@pytest.fixture(scope="session")
def cxemu():
    """The start of a command line that runs the emulator."""
    return emulator.command()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"a check that did not run: {report.longrepr}"


def pytest_terminal_summary(terminalreporter):
    """Prints what tests gave to record_property("figure", text)."""
    for report in terminalreporter.stats.get("passed", []):
        for name, text in report.user_properties:
            if name == "figure":
                terminalreporter.line(text)


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors = (len(reporter.stats.get(outcome, []))
                                  for outcome in ("passed", "failed", "error"))
        print(f"{passed} passed, {failed + errors} failed")
