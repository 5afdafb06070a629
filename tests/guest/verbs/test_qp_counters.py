# SPDX-License-Identifier: GPL-2.0
"""`rdma statistic qp`: counter sets that mlx5's QPs are bound to."""
import json
from contextlib import contextmanager

import pytest

from cxvmlib import Cluster
from lib.guest import roce, verbs
from lib.guest.function import Function

# The first can move a QP to another set while it runs, and the second cannot.
MOVING, FIXED = CARDS = "cx6dx-eth", "cx4-ib"


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def cluster(request):
    with Cluster([verbs.node(request.param, CARDS)]) as cluster:
        roce.configure(cluster.guests[0],
                       [roce.ports(cluster.guests[0])[MOVING]])
        yield cluster
        cluster.guests[0].unload()


class Pair:
    """A process with two QPs. The responder's set counts the requests."""

    def __init__(self, programs, end):
        self.job = end.guest.start([programs / "verbs-obey", end.device])
        self.job.wait_for_output("<0>")
        self.qps = [*map(int, self.job.stdout.split()[:2])]
        self.responder, self.orders = self.qps[1], 0

    def do(self, letters):
        self.orders += len(letters)
        self.job.write(letters.encode())
        self.job.wait_for_output(f"<{self.orders}>")


class Link:
    def __init__(self, programs, cluster, card):
        self.programs, self.emulator = programs, cluster.emulator
        self.number = CARDS.index(card)
        self.end = verbs.ends(cluster.guests[0])[card]
        self.name = f"link {self.end.device}/1"

    def rdma(self, verb, words="", check=True):
        return self.end.guest.run(
            f"rdma -j statistic qp {verb} {self.name} {words}", check=check)

    def sets(self):
        """Returns {its QPs: (writes, reads)} of each set."""
        return {tuple(sorted(one["lqpn"])):
                (one["rx_write_requests"], one["rx_read_requests"])
                for one in json.loads(self.rdma("show").stdout or "[]")}

    def set_id(self):
        [only] = json.loads(self.rdma("show").stdout)
        return only["cntn"]

    def port_writes(self):
        [port] = json.loads(self.end.guest.run(
            f"rdma -j statistic show {self.name}").stdout)
        return port["rx_write_requests"]

    def sets_in_the_card(self):
        card = self.emulator.control("status")["cards"][self.number]
        return card["objects"]["counter_set"]

    @contextmanager
    def pair(self):
        pair = Pair(self.programs, self.end)
        try:
            yield pair
        finally:
            pair.job.end_input()
            pair.job.wait()

    @contextmanager
    def automatic(self, criteria):
        self.rdma("set", f"auto {criteria} on")
        try:
            yield
        finally:
            self.rdma("set", "auto off")


@pytest.fixture
def link(request, programs, cluster):
    link = Link(programs, cluster, getattr(request, "param", MOVING))
    before = link.sets_in_the_card()
    yield link
    assert (link.sets(), link.sets_in_the_card()) == ({}, before)
    assert not link.emulator.control("status")["violations"], \
        link.emulator.log()


@pytest.mark.parametrize("link", CARDS, indirect=True)
@pytest.mark.parametrize("last_order", ["", "e"], ids=["running", "failed"])
def test_qps_of_one_type_share_a_set(link, last_order):
    with link.automatic("type"), link.pair() as first, link.pair() as second:
        first.do("wwwr")
        second.do("wwr" + last_order)
        assert link.sets() == {tuple(sorted(first.qps + second.qps)): (5, 2)}
        first.do(last_order)


def test_each_process_has_a_set(link):
    with link.automatic("pid"), link.pair() as first, link.pair() as second:
        first.do("wwwr")
        second.do("w0icw")
        assert link.sets() == {tuple(sorted(first.qps)): (3, 1),
                               tuple(sorted(second.qps)): (2, 0)}


def test_a_running_qp_is_bound_and_unbound(link):
    with link.pair() as pair, link.pair() as other:
        pair.do("w")
        link.rdma("bind", f"lqpn {pair.responder}")
        pair.do("ww")
        other.do("wr")
        assert link.sets() == {(pair.responder,): (2, 0)}

        chosen = f"cntn {link.set_id()}"
        link.rdma("bind", f"lqpn {other.responder} {chosen}")
        link.rdma("unbind", f"{chosen} lqpn {pair.responder}")
        pair.do("www")
        other.do("r")
        assert link.sets() == {(other.responder,): (2, 1)}


def test_a_qp_that_is_bound_in_init_counts_from_rts(link):
    with link.pair() as pair:
        pair.do("0i")
        link.rdma("bind", f"lqpn {pair.responder}")
        pair.do("cww")
        assert link.sets() == {(pair.responder,): (2, 0)}


def test_a_qp_that_is_unbound_in_init_counts_for_the_port(link):
    """Its context still names the set, which has gone or is about to."""
    with link.pair() as pair:
        link.rdma("bind", f"lqpn {pair.responder}")
        pair.do("0i")
        link.rdma("unbind", f"cntn {link.set_id()}")
        before = link.port_writes()
        pair.do("cww")
        assert (link.sets(), link.port_writes()) == ({}, before + 2)


def test_the_port_counts_every_request_once(link):
    """The kernel adds the sets, also those that are gone, to the port's."""
    before = link.port_writes()
    with link.pair() as pair:
        pair.do("w")
        link.rdma("bind", f"lqpn {pair.responder}")
        pair.do("ww")
        link.rdma("unbind", f"cntn {link.set_id()}")
        pair.do("wwww")
    assert link.port_writes() == before + 7


@pytest.mark.parametrize("link", [FIXED], indirect=True)
def test_old_firmware_cannot_move_a_running_qp(link):
    with link.pair() as pair:
        assert link.rdma("bind", f"lqpn {pair.responder}", check=False).status
        pair.do("w")
        assert link.sets() == {}


def test_a_card_fails_under_bound_qps(programs):
    with Cluster([verbs.node("connectx", [MOVING])]) as cluster:
        function, link = Function(cluster, 0), Link(programs, cluster, MOVING)
        roce.bring_up(cluster.guests[0])
        link.rdma("set", "auto type on")
        pair = Pair(programs, link.end)
        pair.do("w")
        assert link.sets() == {tuple(sorted(pair.qps)): (1, 0)}
        with function.recovering():
            function.fault("fatal")
        pair.job.kill()
        pair.job.wait(check=False)
        assert link.sets() == {}
        cluster.guests[0].unload()
