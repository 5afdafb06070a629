# SPDX-License-Identifier: GPL-2.0
"""Every verb in one guest, on each card, with each driver.

A case that fails with the stock driver is the emulator's fault.
"""
from itertools import product

import pytest

from cxvmlib import Cluster
from lib.guest import verbs

SOLO = ("multicast", "memory", "window", "cq", "qp", "srq", "event", "guard",
        "null")
# test_traffic.py runs these between guests, and this file in loopback.
PAIRED = ("data", "atomic", "error", "path")
# Other files here, in ethernet/ and in debug_kernel/ run these.
ELSEWHERE = ("vendor", "limit", "exhaust", "bulk", "failover", "roce",
             "malformed", "sizes", "dead-key", "raw", "wq-rights", "mac-flow",
             "steering", "group-flow", "pass-on", "leftovers", "clock",
             "odp", "odp-own", "odp-dmabuf", "odp-idle", "odp-swap",
             "odp-death", "odp-stress", "dm", "dm-own")


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def cluster(request):
    with Cluster([verbs.node(request.param, cpus=2)]) as cluster:
        cluster.guests[0].run("sysctl vm.nr_hugepages=4")
        yield cluster


@pytest.fixture(scope="module")
def ends(cluster):
    return verbs.ends(cluster.guests[0])


@pytest.mark.parametrize("card, group", [*product(verbs.CARDS, SOLO + PAIRED)])
def test_cases(programs, ends, card, group):
    verbs.run_alone(programs, ends[card], [group])


def test_region_at_another_address(programs, ends):
    """Stock mlx4 is left out. It chooses a region's page size by the process's
    address instead of the region's, so the card writes outside the region."""
    for end in ends.values():
        if (end.family, end.guest.node.driver) != ("mlx4", "stock"):
            verbs.run_alone(programs, end, ["iova"])


@pytest.mark.parametrize("cluster", ["connectx"], indirect=True)
def test_a_qp_reports_only_what_was_set(programs, ends):
    """Stock reports port 1, and read depths of 1, where none was set."""
    for end in ends.values():
        verbs.run_alone(programs, end, ["unset"])


def test_no_group_is_left_out(programs, cluster):
    names = cluster.guests[0].run([programs / "verbs-test", "--list"]).stdout
    assert ({name.partition("/")[0] for name in names.split()}
            == {*SOLO, *PAIRED, *ELSEWHERE, "iova", "unset"})
