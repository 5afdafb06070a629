# SPDX-License-Identifier: GPL-2.0
"""Two guests move data over RoCE: our own cases, the pingpongs and perftest.

Each guest holds every card. A quick run has one driver at each end.
"""
import pytest

from cxvmlib import Cluster
from lib.guest import roce, traffic, verbs

SAME = [(card, card) for card in roce.CARDS]
MIXED = [("cx3pro-eth", "cx6dx-eth"), ("cx5-vf", "cx3pro-eth")]


@pytest.fixture(scope="module", ids="+".join, params=[
    ("connectx", "stock"), *((driver, driver) for driver in verbs.DRIVERS)])
def cluster(request):
    nodes = [verbs.node(driver, roce.CARDS) for driver in request.param]
    with Cluster(nodes) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ports(cluster):
    return [roce.bring_up(guest) for guest in cluster.guests]


@pytest.mark.parametrize("near, far", SAME)
def test_each_kind_of_gid(programs, ports, near, far):
    verbs.run_between(programs, ports[0][near], ports[1][far], ["roce"])


@pytest.mark.parametrize("near, far", SAME + MIXED)
def test_own_cases(programs, ports, near, far):
    verbs.run_between(programs, ports[0][near], ports[1][far],
                      ["data", "atomic", "error"])


@pytest.mark.parametrize("near, far", SAME)
def test_multicast(programs, ports, near, far):
    ends = ports[0][near], ports[1][far]
    for end in ends:
        # A virtual function gets only the groups that its netdev asks for.
        if near == "cx5-vf":
            end.guest.run(f"ip link set {end.netdev} allmulticast on")
    verbs.run_between(programs, *ends, ["multicast"])
    verbs.run_between(programs, *ends[::-1], ["multicast"])


@pytest.mark.parametrize("card", roce.CARDS)
def test_loopback(programs, ports, card):
    verbs.run_alone(programs, ports[0][card],
                    ["roce", "window", "qp", "srq", "event"])


@pytest.mark.parametrize("near, far, transport, mode",
                         traffic.spread(SAME + MIXED, traffic.PINGPONGS))
def test_pingpong(ports, near, far, transport, mode):
    traffic.pingpong(ports[0][near], ports[1][far], transport, mode)


@pytest.mark.parametrize("near, far, verb, form",
                         traffic.spread(SAME + MIXED, traffic.PERFTESTS))
def test_perftest(ports, near, far, verb, form):
    traffic.perftest(ports[0][near], ports[1][far], verb, form)
