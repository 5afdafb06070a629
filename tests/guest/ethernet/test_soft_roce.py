# SPDX-License-Identifier: GPL-2.0
"""A card against Linux's soft-RoCE, a transport that judges the emulator's
because it comes from other hands."""
from itertools import product

import pytest

from cxvmlib import Cluster, Node
from lib.guest import cm, roce, verbs

CASES = ["data/rc", "data/uc", "data/ud", "atomic/rc"]
# A second between tries: soft-RoCE answers only when its guest gets to run.
PATIENT = ["--ack-timeout", "18"]


def start_soft_roce(guest):
    port = roce.Port(guest, "rxe0", 1, "fabric0", 250)
    guest.run("modprobe -a rdma_rxe rdma_ucm && "
              "rdma link add rxe0 type rxe netdev fabric0")
    roce.configure(guest, [port])
    return port


@pytest.fixture(scope="module", ids="-".join,
                params=[*product(verbs.DRIVERS, roce.CARDS)])
def ports(request):
    driver, card = request.param
    soft = Node([], "none", install_driver=False, fabric_nic=True)
    with Cluster([verbs.node(driver, [card]), soft]) as cluster:
        ours, theirs = cluster.guests
        yield roce.bring_up(ours)[card], start_soft_roce(theirs)
        ours.unload()


@pytest.fixture(params=["card-asks", "card-answers"])
def ends(request, ports):
    return ports if request.param == "card-asks" else ports[::-1]


def test_every_byte(programs, ends):
    verbs.run_between(programs, *ends, CASES, options=PATIENT)


@pytest.mark.parametrize("network", ["ipv4", "ipv6"])
def test_connection_manager(ends, network):
    client, server = ends
    server.gid_index(network)
    cm.rping(client.guest, server.guest, server.address(network))
