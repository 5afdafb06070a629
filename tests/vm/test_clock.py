# SPDX-License-Identifier: GPL-2.0
"""Guests keep the host's time, however their first boot went."""
import time
from dataclasses import replace

import pytest

from cxvmlib import Cluster, CxvmError, Node, snapshot
from cxvmlib.machine import Machine

PLAIN = Node([], driver="none", install_driver=False)
# Far below any host's rate, so the clock runs fast.
MISJUDGED = "tsc_early_khz=500000"
NO_TSC = "tsc=unstable"


@pytest.fixture
def spoil(monkeypatch, tmp_path):
    """Gives the next boots a kernel option each, and an empty cache."""
    options = []

    def boot(node, *arguments, **keywords):
        if options:
            node = replace(node, kernel_options=[options.pop(0)])
        return Machine(node, *arguments, **keywords)

    monkeypatch.setattr(snapshot, "Machine", boot)
    monkeypatch.setattr(snapshot, "CACHE", tmp_path)
    yield options
    assert not options
    for saved in tmp_path.glob("*/snapshot"):
        saved.unlink()


def clock_that_keeps_time():
    with Cluster([PLAIN]) as cluster:
        guest = cluster.guests[0]
        began = time.monotonic()
        guest.run("sleep 3")
        assert time.monotonic() - began > 2.9
        return guest.run(["cat", snapshot.CLOCK]).stdout.strip()


def test_a_boot_that_misjudged_its_clock_is_not_kept(spoil):
    spoil.append(MISJUDGED)
    assert clock_that_keeps_time() == "tsc"


def test_a_slow_clock_is_the_last_resort(spoil):
    spoil.extend([NO_TSC] * snapshot.BOOT_ATTEMPTS)
    assert clock_that_keeps_time() == "hpet"


def test_a_wrong_clock_is_no_resort(spoil):
    spoil.extend([MISJUDGED] * snapshot.BOOT_ATTEMPTS)
    with pytest.raises(CxvmError, match="could not measure its clock's rate"):
        snapshot.snapshot(PLAIN)
