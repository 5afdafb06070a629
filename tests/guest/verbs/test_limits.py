# SPDX-License-Identifier: GPL-2.0
"""Our driver keeps what it advertises, refuses the rest, and loses nothing."""
from itertools import product

import pytest

from cxvmlib import Card, Cluster
from lib.guest import verbs

SHRUNK = {"cx3-ib": verbs.SHRUNK["mlx4"], "cx5-ib": verbs.SHRUNK["mlx5"],
          "cx7-ib": verbs.SHRUNK["mlx5"]}


class Bench:
    cards = verbs.CARDS
    memory_mib = 1024

    @pytest.fixture(scope="class")
    def cluster(self):
        node = verbs.node("connectx", self.cards, memory_mib=self.memory_mib)
        with Cluster([node]) as cluster:
            yield cluster

    @pytest.fixture(scope="class")
    def ends(self, cluster):
        return verbs.ends(cluster.guests[0])


class TestRealSizes(Bench):
    @pytest.mark.parametrize("card", verbs.CARDS)
    def test_sizes(self, programs, ends, card):
        verbs.run_alone(programs, ends[card], ["limit/[!c]*"])

    @pytest.mark.parametrize("card", verbs.CARDS)
    def test_bad_requests(self, programs, ends, card):
        verbs.run_alone(programs, ends[card], ["vendor"])

    @pytest.mark.parametrize("card", verbs.CARDS)
    def test_killed_process_leaves_nothing(self, programs, cluster, ends,
                                           card):
        guest, device, _ = ends[card]

        def held():
            status = cluster.emulator.control("status")
            return (status["cards"][verbs.CARDS.index(card)]["objects"],
                    guest.run(["rdma", "resource", "show", device]).stdout,
                    verbs.pinned_pages(guest))

        def hold_and_kill():
            job = guest.start([programs / "verbs-hold", device])
            job.wait_for_output("holding")
            during = held()
            job.kill()
            job.wait(check=False)
            return during

        # The driver makes some objects of its own at first use, to keep.
        hold_and_kill()
        before = held()
        during = hold_and_kill()
        assert all(then != now for then, now in zip(during, before))
        assert held() == before


class TestLargestCq(Bench):
    """It takes 256 MiB, and the provider takes twice that to ask for more."""
    memory_mib = 2048

    @pytest.mark.parametrize("card", verbs.CARDS)
    def test_size(self, programs, ends, card):
        verbs.run_alone(programs, ends[card], ["limit/cq"])


class TestShrunk(Bench):
    cards = [Card(name, settings) for name, settings in SHRUNK.items()]

    @pytest.mark.parametrize("card, cases",
                             [*product(SHRUNK, ("exhaust", "limit/cq"))])
    def test_cases(self, programs, ends, card, cases):
        verbs.run_alone(programs, ends[card], [cases])
