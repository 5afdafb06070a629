# SPDX-License-Identifier: GPL-2.0
"""The test bench fails a guest that hangs, crashes or reports a fault."""
import pytest

from cxvmlib import Cluster, GuestError, Node, agent, kernel
from lib.guest.debug import leaks
from lib.guest.modules import build_modules

PLANTED = "tests/vm/planted"
PLAIN = Node([], driver="none", install_driver=False)


@pytest.fixture(scope="module")
def with_planted_faults():
    return Node([], driver="none", install_driver=False, debug_kernel=True,
                extra_modules=build_modules(PLANTED, kernel.DEBUG))


@pytest.mark.parametrize("fault, report", [
    ("warning", "WARNING: "),
    ("use-after-free", "KASAN: slab-use-after-free"),
    ("sleep-in-atomic", "sleeping function called from invalid context"),
])
def test_kernel_report_fails_the_run(with_planted_faults, fault, report):
    with pytest.raises(GuestError, match=f"(?s)reported a fault.*{report}"):
        with Cluster([with_planted_faults]) as cluster:
            cluster.guests[0].run(f"modprobe planted fault={fault}")


def test_leak_is_found(with_planted_faults):
    with Cluster([with_planted_faults]) as cluster:
        cluster.guests[0].run("modprobe planted fault=leak")
        assert "unreferenced object" in leaks(cluster.guests[0])


def test_crash_fails_with_the_console():
    with pytest.raises(GuestError, match="(?s)guest stopped.*Kernel panic"):
        with Cluster([PLAIN]) as cluster:
            cluster.guests[0].run("echo c >/proc/sysrq-trigger")


def test_frozen_guest_fails_with_the_console(monkeypatch):
    with Cluster([PLAIN]):
        pass  # The snapshot is made with the usual patience.
    monkeypatch.setattr(agent, "SILENCE_SECONDS", 10)
    with pytest.raises(GuestError, match="(?s)guest hung.*last words"):
        with Cluster([PLAIN]) as cluster:
            guest = cluster.guests[0]
            guest.run("echo '<2>last words' >/dev/kmsg")
            guest.machine.monitor("stop")
            guest.run("true", timeout=None)
