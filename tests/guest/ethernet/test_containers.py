# SPDX-License-Identifier: GPL-2.0
"""RoCE between two containers whose macvlans are on one port."""
import pytest

from cxvmlib import Cluster
from lib.guest import roce, verbs
from lib.guest.workloads import until

CARDS = ("cx3pro-eth", "cx6dx-eth", "cx5-vf")
PINGS, SIZE = 5, 20000
POD = """set -e
ip netns add {pod}
ip link add link {netdev} name inner netns {pod} type macvlan mode bridge
ip -n {pod} address add {address}/24 dev inner
ip -n {pod} link set inner up
"""
PODS = {"server": "198.18.0.1", "client": "198.18.0.2"}


@pytest.fixture(scope="module", params=verbs.DRIVERS)
def cluster(request):
    with Cluster([verbs.node(request.param, CARDS)]) as cluster:
        cluster.guests[0].raise_links()
        yield cluster
        cluster.guests[0].unload()


@pytest.fixture
def pods(cluster, card):
    guest = cluster.guests[0]
    port = roce.ports(guest)[card]
    for pod, address in PODS.items():
        guest.run(POD.format(pod=pod, netdev=port.netdev, address=address))

    def in_the_card():
        return {entry["gid"] for entry in wire(cluster, card)["gids"]}

    port.gids_when(lambda _: {f"::ffff:{address}" for address in PODS.values()}
                   <= in_the_card())
    yield guest
    for pod in PODS:
        guest.run(f"ip -n {pod} link delete inner && ip netns delete {pod}")


def wire(cluster, card):
    status = cluster.emulator.control("status")
    return status["cards"][CARDS.index(card)]["ports"][0]


@pytest.mark.parametrize("card", CARDS)
def test_data_turns_back_in_the_card(cluster, card, pods):
    before = wire(cluster, card)["sent_bytes"]
    options = f"-a {PODS['server']} -C {PINGS} -S {SIZE} -V"
    server = pods.start(f"ip netns exec server rping -s {options}")
    pods.run(until("rdma resource show cm_id | grep 'state LISTEN'"))
    output = pods.run(f"ip netns exec client rping -c -v {options}", 60).stdout
    server.wait()
    assert output.count("ping data: rdma-ping-") == PINGS
    assert wire(cluster, card)["sent_bytes"] - before < SIZE
