# SPDX-License-Identifier: GPL-2.0
"""An mlx4 card's virtual functions on InfiniBand, which only stock serves."""
import pytest

from cxvmlib import Card, rdma_net
from lib.guest import mlx4_sriov, sriov, verbs
from lib.guest.shell import Shell
from lib.guest.station import Host


@pytest.fixture(scope="module", params=verbs.DRIVERS,
                ids="stock_pf-{}_vf".format)
def stations(request, programs):
    """The subnet manager runs in the other guest, and grants the GUIDs."""
    with mlx4_sriov.hosting(
            ("stock", request.param), Card("cx3-ib", vfs=2), programs,
            peer=Card("cx3-ib", ["caps.num_ports=1"])) as (pf, far):
        rdma_net.set_up([far])
        pf.shell("modprobe ib_ipoib")
        one, other = (mlx4_sriov.station(vf, kind=Host) for vf in pf.vfs)
        yield {"one": one, "virtual": other, "physical": pf.station(Host),
               "remote": Host(Shell(far), pf.path, 20)}


@pytest.fixture
def one(stations):
    return stations["one"]


@pytest.fixture(params=["virtual", "physical", "remote"])
def peer(request, stations):
    return stations[request.param]


def test_each_has_its_own_guid_on_the_same_lid(stations):
    def shown(name):
        return {station.shell.read(f"{station.path}/infiniband/*/ports/1/"
                                   + name)
                for kind, station in stations.items() if kind != "remote"}

    assert len(shown("gids/0")) == 3
    assert len(shown("lid")) == 1


def test_ipoib(one, peer):
    one.stream_to(peer)
    peer.stream_to(one)


def test_verbs(programs, one, peer):
    sriov.exchange(programs, one.end, peer.end)


def test_rping(one, peer):
    mlx4_sriov.rping(one, peer)
    mlx4_sriov.rping(peer, one)
