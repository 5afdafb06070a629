# SPDX-License-Identifier: GPL-2.0
"""Reliable connections outlast lost packets and a pulled link."""
import pytest

from cxvmlib import Cluster
from lib.guest import verbs

MIXED = ("cx3-ib", "cx5-ib")
PAIRS = [MIXED, *((card, card) for card in verbs.CARDS)]
# Of the packets that 1 GiB takes at the largest MTU, half of the 1% dropped.
LEAST_DROPS_PER_GIB = 2 ** 30 // 4096 // 200


@pytest.fixture(scope="module", params=["connectx", "stock"])
def cluster(request):
    with Cluster([verbs.node(request.param)] * 2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ends(cluster):
    return [verbs.ends(guest) for guest in cluster.guests]


@pytest.fixture
def dropped(cluster):
    """Drops 1% of packets; the result tells how many that has been."""
    def total():
        return cluster.emulator.control("status")["dropped_packets"]

    before = total()
    cluster.emulator.control("fault drop=1,seed=1")
    yield lambda: total() - before
    cluster.emulator.control("fault drop=0")


@pytest.mark.parametrize("near, far", PAIRS)
def test_gigabyte_crosses_intact(programs, ends, dropped, near, far):
    verbs.run_between(programs, ends[0][near], ends[1][far], ["bulk/1GiB"],
                      timeout=900)
    assert dropped() > LEAST_DROPS_PER_GIB


@pytest.mark.parametrize("near, far", PAIRS)
def test_each_opcode_outlasts_loss(programs, ends, dropped, near, far):
    verbs.run_between(programs, ends[0][near], ends[1][far],
                      ["data/rc", "data/xrc", "atomic"])
    assert dropped()


@pytest.mark.parametrize("near, far", [MIXED, MIXED[::-1]])
def test_queue_counters_wrap(programs, ends, near, far):
    verbs.run_between(programs, ends[0][near], ends[1][far], ["bulk/*-wrap"])


def test_path_migrates_when_its_link_is_pulled(programs, cluster, ends):
    near, far = ends[0]["cx3-ib"], ends[1]["cx3-ib"]
    job = verbs.start_between(programs, near, far, ["failover/link-pulled"])
    job.wait_for_output("pull the link")
    cluster.emulator.control("link 0 1 down")
    try:
        verbs.judge(job.wait(check=False), near, far)
    finally:
        cluster.emulator.control("link 0 1 up")
