# SPDX-License-Identifier: GPL-2.0
"""Our own cases of on-demand paging, on each kernel and behind the IOMMU.

A case that fails with the stock driver is the emulator's fault, or its own.
"""
import re

import pytest

from cxvmlib import Card, Cluster, Node, build
from lib.guest import verbs
from lib.guest.function import Function
from lib.guest.modules import build_modules
from lib.guest.shell import until

MOVER = "tests/guest/mover"
SWAP = ("modprobe zram && echo 1G >/sys/block/zram0/disksize && "
        "mkswap /dev/zram0 && swapon /dev/zram0")
COMPACT = "while echo 1 >/proc/sys/vm/compact_memory; do sleep 0.3; done"
IDLE_PARTS = 4
OURS = "connectx-debian13"


@pytest.fixture(scope="module", params=[
    OURS, "stock-debian13", "connectx-debian12", "connectx-testing"])
def card(request):
    driver, distro = request.param.split("-")
    programs = build.guest_programs("tests/guest/programs", distro)
    mover = build_modules(MOVER) if distro == "debian13" else []
    node = verbs.node(driver, ["cx6-ib"], distro=distro, iommu=True, cpus=2,
                      extra_modules=mover)
    with Cluster([node]) as cluster:
        card = Function(cluster, 0, programs)
        card.note_end()
        yield card
        card.guest.unload()


def only(*names):
    return pytest.mark.parametrize("card", names, indirect=True)


def vmstat(guest, name):
    text = guest.run("cat /proc/vmstat").stdout
    return int(re.search(rf"(?m)^{name} (\d+)", text)[1])


def test_cases(card):
    before = card.status()["page_faults"]
    card.run_cases("odp")
    assert card.status()["page_faults"] > before


@only(OURS, "connectx-debian12", "connectx-testing")
def test_what_stock_does_otherwise(card):
    resets = card.resets()
    card.run_cases("odp-own")
    assert card.resets() == resets


@only(OURS, "stock-debian13")
def test_a_dma_buf_that_moves(card):
    card.guest.run("modprobe mover")
    before = card.status()["page_faults"]
    card.run_cases("odp-dmabuf")
    assert card.status()["page_faults"] >= before + 4


@only(OURS)
def test_an_empty_part_of_an_implicit_region_loses_its_key(card):
    def keys():
        return card.status()["objects"]["mkey"]

    before = keys()
    job = verbs.start(card.programs, card.end, "odp-idle")
    job.wait_for_output("emptied")
    full = keys()
    assert full >= before + IDLE_PARTS
    until(lambda: keys() <= full - IDLE_PARTS)
    job.end_input()
    assert job.wait().stdout.endswith("pass odp-idle\n")


@only(OURS)
def test_stress_while_pages_are_swapped_and_migrated(card):
    guest = card.guest
    guest.run(SWAP)
    compactor = guest.start(COMPACT)
    card.run_cases("odp-stress/long")
    compactor.kill()
    assert vmstat(guest, "pswpin") and vmstat(guest, "pgmigrate_success")
    card.assert_no_complaint()


@pytest.mark.parametrize("driver, at_first", [
    ("stock", "00"), ("connectx", "00"), ("connectx", "80")])
def test_firmware_that_has_the_memory_scheme(driver, at_first):
    """Its switch is the top bit of byte 0xc0. Only while that is off does
    either driver offer what the other scheme's byte 0x10 says of RC."""
    settings = [f"pages.{page}.{line}"
                for page, switch in [("odp", at_first), ("odp_max", "80")]
                for line in ("size=256", "10=f0", f"c0={switch}")]
    with Cluster([verbs.node(driver, [Card("cx5-ib", settings)])]) as cluster:
        shown = cluster.guests[0].run("ibv_devinfo -v").stdout
    assert re.search(r"rc_odp_caps:\s+SUPPORT_SEND\s+SUPPORT_RECV", shown)


def test_a_region_larger_than_memory(programs):
    """It has 320 MiB, and its user may lock 64."""
    with Cluster([Node(["cx5-ib"], memory_mib=256)]) as cluster:
        guest = cluster.guests[0]
        guest.run(SWAP)
        verbs.run_alone(programs, verbs.End(guest, "mlx5_0"), ["odp-swap"],
                        1800)
        assert vmstat(guest, "pswpin") > (320 - 256) << 8
