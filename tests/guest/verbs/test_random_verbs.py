# SPDX-License-Identifier: GPL-2.0
"""The verbs in a seeded, random order, after which nothing may be left.

RANDOM_VERBS_SEEDS="7 8" runs other seeds. A failure with the stock driver is
the test's fault or the emulator's.
"""
import os
from contextlib import contextmanager

import pytest

from cxvmlib import Cluster, build
from lib.guest import verbs

CARDS = ("cx3-vpi", "cx3pro-eth", "cx5-ib", "cx6dx-eth")
PORTS = {"mlx4-ib": ("cx3-vpi", 1), "mlx4-roce": ("cx3pro-eth", 1),
         "mlx5-ib": ("cx5-ib", 1), "mlx5-roce": ("cx6dx-eth", 1)}
SEEDS = os.environ.get("RANDOM_VERBS_SEEDS", "1 2").split()
STEPS = 400


@pytest.fixture(scope="module")
def program():
    return build.guest_programs(
        "tests/guest/random_verbs", "debian13", "tests/guest/programs/lib",
        "tests/guest/programs/runner", "tests/guest/direct") / "verbs-random"


@contextmanager
def started(driver, cards):
    with Cluster([verbs.node(driver, cards)]) as cluster:
        guest = cluster.guests[0]
        guest.raise_links()
        # The IPv6 groups of the interfaces would come and go among the counts.
        guest.run("sysctl net.ipv6.conf.all.disable_ipv6=1; "
                  "chmod a+rw /dev/infiniband/uverbs*")
        yield cluster


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def cluster(request, program):
    with started(request.param, CARDS) as cluster:
        yield cluster


def holdings(cluster, card):
    """What the card, the RDMA core and the kernel's memory hold."""
    guest = cluster.guests[0]
    status = cluster.emulator.control("status")["cards"][CARDS.index(card)]
    objects = status["objects"]
    if (guest.node.driver, status["family"]) == ("stock", "mlx5"):
        del objects["mkey"]  # It keeps freed keys for later use.
    return {**objects, "pinned": verbs.pinned_pages(guest),
            "listed": guest.run("rdma resource").stdout}


def resets(cluster):
    return [card["function_resets"] + card["chip_resets"]
            for card in cluster.emulator.control("status")["cards"]]


def check_port(cluster, program, card, number):
    guest = cluster.guests[0]
    device = verbs.ends(guest)[card].device

    def run(seed, steps, ending):
        print("verbs-random", device, number, seed, steps, ending)
        result = guest.run([program, device, number, seed, steps, ending],
                           600, check=False)
        if result.status:
            last = result.stdout.splitlines()[-60:]
            pytest.fail("\n".join([*last, result.stderr]), pytrace=False)

    resets_before = resets(cluster)
    # Drivers make some objects of their own when they first need them.
    run(0, STEPS // 2, "tidy")
    before = holdings(cluster, card)
    for seed in SEEDS:
        for steps, ending in ((STEPS, "tidy"), (STEPS // 2, "abandon")):
            run(seed, steps, ending)
            assert holdings(cluster, card) == before
    assert resets(cluster) == resets_before


@pytest.mark.parametrize("port", PORTS)
def test_nothing_is_left(cluster, program, port):
    check_port(cluster, program, *PORTS[port])


def test_the_ethernet_port_of_a_mixed_card(program):
    """Stock is left out. It reports port 1 for a QP that fails before RTR, and
    the RDMA core then cannot take that QP out of its groups."""
    with started("connectx", ["cx3-vpi"]) as cluster:
        check_port(cluster, program, "cx3-vpi", 2)
