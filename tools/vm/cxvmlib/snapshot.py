# SPDX-License-Identifier: GPL-2.0
"""Booted guests, kept in the cache.

An emulated CPU takes several seconds to boot Linux, so each kind of machine
boots once, with no card. Guests are restored from that moment, and their cards
are plugged in afterwards.
"""
from pathlib import Path

from . import images, qemu
from .cache import CACHE, digest, progress, refresh
from .errors import CxvmError
from .machine import Machine
from .spec import Node

BOOT_ATTEMPTS = 4
CLOCK = "/sys/devices/system/clocksource/clocksource0/current_clocksource"
# The kernel refines its calibration for a second or two before it says "tsc".
SETTLED_CLOCK = (f"while grep -q early {CLOCK}; do sleep 0.2; done; "
                 f"cat {CLOCK}; dmesg")
# It says this only if a second against the HPET bore out its first measure.
# Otherwise it keeps that first measure, however wrong.
CONFIRMED = "Refined TSC clocksource calibration"
# A scan starts a minute after boot. One that a snapshot caught under way would
# be finished by every guest restored from it.
STOP_LEAK_SCANS = ["sh", "-c", "echo scan=off >/sys/kernel/debug/kmemleak"]


def _has_good_clock(machine: Machine, slow_will_do: bool) -> bool:
    """Any clock but the TSC keeps time, and is much slower to read."""
    said = machine.agent.start(["sh", "-c", SETTLED_CLOCK],
                               "waiting for the clock").wait().stdout
    return CONFIRMED in said if said.startswith("tsc\n") else slow_will_do


def _boot_and_save(node: Node, directory: Path, last: bool) -> bool:
    folders = [directory] * (1 + len(node.resolved_shares()))
    wiring = qemu.Wiring(images.module_disk(node.kernel, []), folders,
                         directory, [])
    machine = Machine(node, wiring, directory / "boot", restoring=False)
    try:
        machine.agent.wait_for_boot()
        if node.debug_kernel:
            machine.agent.start(STOP_LEAK_SCANS, "stopping kmemleak").wait()
        good = _has_good_clock(machine, slow_will_do=last)
        machine.check_kernel()
        if good:
            machine.save(directory / "snapshot")
        return good
    finally:
        machine.power_off()


def snapshot(node: Node) -> Path:
    def build(directory: Path) -> None:
        progress(f"booting {node.kernel.release} once, for a snapshot")
        # On a busy host the guest may calibrate the TSC wrongly, or not at
        # all. Every guest restored from that boot would inherit its clock.
        for attempt in range(1, BOOT_ATTEMPTS + 1):
            if _boot_and_save(node, directory, attempt == BOOT_ATTEMPTS):
                return
        raise CxvmError(
            f"in {BOOT_ATTEMPTS} boots the guest could not measure its "
            "clock's rate; try again when the host is less busy")

    # The guest's TSC is the host's, so its calibration holds for this boot of
    # the host, but not on whichever machine the cache is carried to.
    host = Path("/proc/sys/kernel/random/boot_id")
    place = CACHE / f"snapshot-{digest(*qemu.machine(node))}"
    return refresh(place, digest(host, CONFIRMED), build) / "snapshot"
