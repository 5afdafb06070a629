# SPDX-License-Identifier: GPL-2.0
"""Fixtures for every test, and the order in which workers take them."""
import pytest
from xdist.scheduler import LoadScopeScheduling

from cxvmlib import build, emulator

pytest_plugins = ["runner.debug", "runner.groups", "runner.ledger",
                  "runner.quick", "runner.times", "runner.verdict"]

# The modules of this package share a guest, and so a worker.
ONE_GUEST = "guest/debug_kernel"
LONGEST = ["sweeps", "test_install", "fuzz", "deaths", ONE_GUEST, "reload",
           "pyverbs", "recovery", "compare", "kunit", "roce", "lint"]


class LongestFirst(LoadScopeScheduling):
    """Leaves no worker alone with a long module at the end."""

    def _split_scope(self, nodeid):
        shared = ONE_GUEST in nodeid
        return ONE_GUEST if shared else super()._split_scope(nodeid)

    def _assign_work_unit(self, node):
        for word in reversed(LONGEST):
            for scope in [name for name in self.workqueue if word in name]:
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
