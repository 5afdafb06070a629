# SPDX-License-Identifier: GPL-2.0
"""Data between an mlx4 card's functions, and to another guest."""
from itertools import product
from typing import NamedTuple

import pytest

from cxvmlib import Card
from lib.guest import mlx4_sriov
from lib.guest.mlx4_sriov import PAIRINGS
from lib.guest.shell import Shell, glob
from lib.guest.station import Station


class Layout(NamedTuple):
    card: Card
    num_vfs: str | None
    # For each virtual function, the card's ports that it has. It is used
    # on the last of them.
    ports: list[list[int]]
    # The physical function's, which it shares with the last two.
    port: int
    iommu: bool = False


LAYOUTS = {
    "one-port": Layout(Card("cx3pro-eth", vfs=2), None, [[1], [1]], 1, True),
    "two-ports": Layout(Card("cx3pro-eth", ["caps.num_ports=2"], vfs=3),
                        "1,1,1", [[1], [2], [1, 2]], 2),
    "vpi": Layout(Card("cx3-vpi", vfs=2), "0,2,0", [[2], [2]], 2)}


@pytest.fixture(scope="module", params=[*product(LAYOUTS, PAIRINGS)],
                ids="-".join)
def host(request, programs):
    layout, pairing = LAYOUTS[request.param[0]], PAIRINGS[request.param[1]]
    with mlx4_sriov.hosting(pairing, layout.card, programs, layout.num_vfs,
                            layout.port, iommu=layout.iommu) as (pf, far):
        yield pf, layout, far


@pytest.fixture(scope="module")
def stations(host):
    pf, layout, far = host
    virtual = [mlx4_sriov.station(vf, len(ports))
               for vf, ports in zip(pf.vfs, layout.ports)]
    return {"all": virtual, "one": virtual[-2], "virtual": virtual[-1],
            "physical": pf.station(),
            "remote": Station(Shell(far), pf.path, 20)}


@pytest.fixture
def one(stations):
    return stations["one"]


@pytest.fixture(params=["virtual", "physical", "remote"])
def peer(request, stations):
    return stations[request.param]


def sent(pf):
    return [port["sent_bytes"] for port in pf.status()["ports"]]


def test_each_has_the_ports_that_it_was_given(host, stations):
    pf, layout, _ = host
    for station, ports in zip(stations["all"], layout.ports):
        assert len(glob(pf.shell, f"{station.path}/infiniband/*/ports/*")
                   ) == len(ports)
        before = sent(pf)
        station.stream_to(stations["remote"])
        assert [number for number, (then, now) in
                enumerate(zip(before, sent(pf)), 1)
                if now - then > 200000] == ports[-1:]


def test_tcp(host, stations, one, peer):
    before = sum(sent(host[0]))
    one.stream_to(peer)
    peer.stream_to(one)
    assert (sum(sent(host[0])) - before > 200000) == (
        peer is stations["remote"])


def test_verbs(programs, one, peer):
    mlx4_sriov.exchange(programs, one, peer)


def test_rping(one, peer):
    mlx4_sriov.rping(one, peer)
    mlx4_sriov.rping(peer, one)
