# SPDX-License-Identifier: GPL-2.0
"""Two guests move data: our own cases, the pingpongs and perftest.

Each guest holds every card, so one cluster serves a pair of drivers.
"""
import pytest

from cxvmlib import Cluster
from lib.guest import traffic, verbs

SAME = [(card, card) for card in verbs.CARDS]
MIXED = [("cx3-ib", "cx5-ib"), ("cx7-ib", "cx3-ib")]


@pytest.fixture(scope="module", ids="+".join, params=[
    ("stock", "stock"), ("connectx", "connectx"), ("connectx", "stock")])
def cluster(request):
    with Cluster([verbs.node(driver) for driver in request.param]) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ends(cluster):
    return [verbs.ends(guest) for guest in cluster.guests]


@pytest.mark.parametrize("near, far", SAME + MIXED)
def test_own_cases(programs, ends, near, far):
    verbs.run_between(programs, ends[0][near], ends[1][far], [
        "data", "atomic", "error", "path", "multicast/fabric"])


@pytest.mark.parametrize("near, far, transport, mode",
                         traffic.spread(SAME + MIXED, traffic.PINGPONGS))
def test_pingpong(ends, near, far, transport, mode):
    traffic.pingpong(ends[0][near], ends[1][far], transport, mode)


@pytest.mark.parametrize("near, far, verb, form",
                         traffic.spread(SAME + MIXED, traffic.PERFTESTS))
def test_perftest(ends, near, far, verb, form):
    traffic.perftest(ends[0][near], ends[1][far], verb, form)
