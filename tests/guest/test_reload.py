# SPDX-License-Identifier: GPL-2.0
"""Loading and unloading leaves nothing behind, in the kernel or the card."""
from cxvmlib import Cluster, Node
from lib.debug import assert_no_leak

ROUNDS = 50
ROUND = ("modprobe connectx_ib && ibv_devices && "
         "rmmod connectx_ib connectx_eth connectx_core")


def test_fifty_rounds_with_both_families():
    node = Node(["cx3-ib", "cx5-ib"], debug_kernel=True)
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        guest.unload()
        for _ in range(ROUNDS):
            listed = guest.run(ROUND, timeout=300).stdout
            assert "mlx4_0" in listed and "mlx5_0" in listed
        assert_no_leak(guest)
