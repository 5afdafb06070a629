# SPDX-License-Identifier: GPL-2.0
"""Loading and unloading leaves nothing behind, in the kernel or the card."""
import pytest

from cxvmlib import Cluster, Node
from lib.guest.debug import assert_no_leak

ROUND = ("modprobe connectx_ib && ibv_devices && "
         "rmmod connectx_ib connectx_eth connectx_core")


# A round takes the debug kernel, which alone has kmemleak, about 20 seconds.
@pytest.mark.parametrize("debug, rounds", [
    (False, 3), (False, 50), (True, 2), (True, 50)])
def test_rounds_with_both_families(debug, rounds):
    node = Node(["cx3-ib", "cx5-ib"], driver="none", debug_kernel=debug)
    with Cluster([node]) as cluster:
        guest = cluster.guests[0]
        for _ in range(rounds):
            listed = guest.run(ROUND, timeout=300).stdout
            assert "mlx4_0" in listed and "mlx5_0" in listed
        cards = cluster.emulator.control("status")["cards"]
        assert [card["pages"] for card in cards] == [0, 0]
        if debug:
            assert_no_leak(guest)
