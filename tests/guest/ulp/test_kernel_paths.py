# SPDX-License-Identifier: GPL-2.0
"""The kernel's verbs under its checkers, and behind a strict IOMMU."""
import pytest

from cxvmlib import Cluster, CxvmError, Node
from lib.guest import cm, nvme, workloads
from lib.guest.modules import build_modules
from lib.guest.workloads import BOTH_WAYS, MIXED

STRAY = "tests/guest/stray"


# The debug kernel has no stock driver. One guest at a time runs it, since two
# are too slow for NVMe's timers on a busy host.
@pytest.mark.parametrize("driver, checked", [
    *(("connectx", card) for card in MIXED), ("stock", None)])
def test_kernel_protocols_behind_an_iommu(driver, checked):
    members = [Node([card], driver, iommu=checked in (card, None),
                    debug_kernel=card == checked) for card in MIXED]
    with workloads.ip_subnet(members) as cluster:
        guests = cluster.guests
        if checked:
            # NVMe's own overlaps would use up DMA debugging's allowance.
            guests[MIXED.index(checked)].run(
                "echo 1 >/sys/kernel/debug/dma-api/all_errors")
        for mode in workloads.MTUS:
            workloads.set_mode(guests, mode)
            workloads.assert_tcp_carries(*guests, 1 << 19)
        cm.rping(*guests)
        for way in BOTH_WAYS.values():
            nvme.verify_across_pulled_link(cluster, way, mib=8)


def test_stray_dma_faults():
    node = Node(MIXED, iommu=True, extra_modules=build_modules(STRAY))
    faults = "".join(f"\n.*card {card}: DMA read of message data.*not mapped"
                     for card in (0, 1))
    with pytest.raises(CxvmError, match=f"objects:{faults}$"):
        with Cluster([node]) as cluster:
            log = cluster.guests[0].run("modprobe stray && dmesg").stdout
    for device in ("mlx4_0", "mlx5_0"):
        assert f"{device}: mapped: success" in log
        assert f"{device}: unmapped: local protection error" in log
