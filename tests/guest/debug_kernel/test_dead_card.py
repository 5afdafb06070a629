# SPDX-License-Identifier: GPL-2.0
"""What a process and the kernel's consumers see when their card dies."""
import re

import pytest

from lib.guest import verbs, workloads
from lib.guest.shell import PATIENCE, until


def test_a_process_outlives_its_card(card):
    pinned = verbs.pinned_pages(card.guest)
    job = card.start("verbs-outlive")
    job.wait_for_output("holding", PATIENCE)
    before = card.resets()
    card.fault("fatal")
    job.wait_for_output("fatal", PATIENCE)

    # The process has closed nothing, and holds up nothing.
    until(lambda: card.resets() > before)
    assert card.await_device() == card.end.device
    assert verbs.pinned_pages(card.guest) == pinned
    job.end_input()
    job.wait()
    card.run_cases("qp/change-access")


def test_a_key_that_firmware_keeps_takes_the_card_with_it(card, family):
    """Otherwise its pages would stay pinned for ever."""
    pinned, before = verbs.pinned_pages(card.guest), card.resets()
    command = {"mlx4": "HW2SW_MPT", "mlx5": "DESTROY_MKEY"}[family]
    with card.hoarding("pages", 1):
        card.fault(f"fail={command},count=2")
    until(lambda: card.resets() > before)
    card.fault("clear")
    assert card.await_device() == card.end.device
    assert verbs.pinned_pages(card.guest) == pinned


@pytest.mark.parametrize("debug", [False, True])
def test_ipoib_is_flushed(debug):
    """Its connected mode has sends in flight, and QPs on an SRQ to drain."""
    members = workloads.nodes(workloads.MIXED, "connectx", debug_kernel=debug)
    with workloads.ip_subnet(members) as cluster:
        guests = cluster.guests
        workloads.set_mode(guests, "connected")
        for source, target in (guests, guests[::-1]):
            source.start(f"ping -q -f -l 8 -s 30000 {workloads.ip(target)}")
        for guest in guests:
            sent = workloads.bytes_on_the_wire(cluster, guest)
            until(lambda: workloads.bytes_on_the_wire(cluster, guest)
                  > sent + (1 << 20))

        index = "/sys/class/net/ib0/ifindex"
        (old,) = set(workloads.on_each(guests, f"dmesg -C; cat {index}"))
        cluster.emulator.fault("fatal")
        workloads.on_each(guests, workloads.until(
            f"[[ -e {index} && $(<{index}) != {int(old)} ]]"), PATIENCE)
        for guest in guests:
            assert not re.search("timing out|not completed|drain",
                                 guest.dmesg())
