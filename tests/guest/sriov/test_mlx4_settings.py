# SPDX-License-Identifier: GPL-2.0
"""What `ip link set ... vf` does on mlx4, and that it outlasts a reset."""
import re
from contextlib import contextmanager

import pytest

from cxvmlib import Card
from lib.guest import mlx4_sriov
from lib.guest.mlx4_sriov import PAIRINGS
from lib.guest.shell import Shell, until
from lib.guest.station import Station

MACS = "02:00:00:00:00:01", "02:00:00:00:00:02"
FORGED, BROADCAST = "02:00:00:00:0b:ad", "ff:ff:ff:ff:ff:ff"
VLAN, PRIORITY = 100, 5


@pytest.fixture(scope="module", params=PAIRINGS)
def host(request, programs):
    with mlx4_sriov.hosting(PAIRINGS[request.param], Card("cx3pro-eth", vfs=2),
                            programs) as (pf, far):
        remote = Station(Shell(far), pf.path, 20)
        remote.set("promisc on")
        yield pf, pf.station(), remote


@pytest.fixture(scope="module")
def virtual(host):
    """Stock takes a MAC and its check only when the function next starts."""
    for vf, mac, check in zip(host[0].vfs, MACS, ("on", "off")):
        vf.set(f"mac {mac}", f"spoofchk {check}")
    return [mlx4_sriov.station(vf) for vf in host[0].vfs]


@pytest.fixture
def one(virtual):
    return virtual[0]


@pytest.fixture
def other(virtual):
    return virtual[1]


@pytest.fixture
def remote(host):
    return host[2]


@contextmanager
def setting(station, change, undo):
    station.vf.set(change)
    try:
        yield
    finally:
        station.vf.set(undo)


def await_tag(sender, receiver, tag):
    """The physical function's driver changes live queues in the background."""
    until(lambda: sender.reaches(receiver) == tag)


def test_the_mac_is_what_was_given(virtual):
    for station, mac in zip(virtual, MACS):
        assert station.mac == station.vf.shown()["address"] == mac


def test_a_broadcast_reaches_all_but_its_sender(host, one, other):
    for listener in other, *host[1:]:
        one.reaches(listener, BROADCAST)
    text = one.send(BROADCAST)
    assert other.heard(text, 60)
    other.reaches(one, BROADCAST)
    assert not one.heard(text)


def test_a_forged_source_is_dropped(one, other, remote):
    assert one.vf.shown()["spoofchk"] and not other.vf.shown()["spoofchk"]
    other.reaches(remote, source=FORGED)
    for peer in other, remote:
        assert one.is_kept_from(peer, source=FORGED)


def test_a_vlan_is_added_removed_and_enforced(one, other, remote):
    with setting(one, f"vlan {VLAN} qos {PRIORITY}", "vlan 0"):
        assert one.vf.shown()["vlan_list"] == [{"vlan": VLAN, "qos": PRIORITY}]
        await_tag(one, remote, str(PRIORITY << 13 | VLAN))
        until(lambda: remote.reaches(one, tag=VLAN) == "untagged")
        for forged in VLAN, VLAN + 1:
            assert one.is_kept_from(remote, tag=forged)
        for foreign in None, VLAN + 1:
            assert remote.is_kept_from(one, good_tag=VLAN, tag=foreign)
        with setting(other, f"vlan {VLAN}", "vlan 0"):
            await_tag(other, remote, str(VLAN))
            one.stream_to(other)
            mlx4_sriov.rping(one, other)
    await_tag(one, remote, "untagged")
    assert one.reaches(remote, tag=VLAN + 1) == str(VLAN + 1)


@contextmanager
def link_state(pf, station, state):
    """Stock tells the function of a state just before that takes effect, so
    the function may read the old one. It is told a second time."""
    times = 2 if pf.driver == "stock" else 1
    station.vf.set(*[f"state {state}"] * times)
    try:
        yield
    finally:
        station.vf.set(*["state auto"] * times)


def test_the_link_obeys_its_state(host, one, other, remote):
    with link_state(host[0], one, "disable"):
        one.await_carrier(False)
        assert one.vf.shown()["link_state"] == "disable"
    with link_state(host[0], one, "enable"), host[0].unplugged():
        other.await_carrier(False)
        one.await_carrier(True)
    other.await_carrier(True)
    one.await_carrier(True)
    one.reaches(remote)


def await_restart(pf, vf):
    """Stock's physical function zeroes a toggle that stock's virtual one has
    already read. If it was 1, that one gives up until it is bound again."""
    def gave_up():
        return pf.driver == pf.vf_driver == "stock" and re.search(
            f"(?s){vf.address}: Communication channel is not idle.*"
            f"{vf.address}: \\w+: ERROR: mlx4_load_one failed",
            pf.guest.console())

    until(lambda: vf.status()["objects"]["qp"] or gave_up())
    if gave_up():
        vf.detach()
        vf.attach()


def test_recovery_when_the_physical_function_resets(host, one, other, remote):
    """Stock forgets its settings, and so its functions their MACs."""
    pf, physical, _ = host
    starts = pf.status()["command_counts"]["INIT_HCA"]
    pf.fault("fatal")
    until(lambda: pf.status()["command_counts"]["INIT_HCA"] > starts)
    for vf in pf.vfs:
        await_restart(pf, vf)
    for station in one, other:
        mlx4_sriov.await_netdev(station.vf, 1)
        if pf.vf_driver == "connectx":
            station.vf.await_up()
        station.take_netdev()
    assert pf.netdev
    physical.take_netdev()

    if pf.driver == "connectx":
        assert (one.mac, other.mac) == MACS
        assert one.is_kept_from(remote, source=FORGED)
    for station in one, other, physical, remote:
        station.run("ip neighbour flush all")
    for peer in other, physical, remote:
        one.stream_to(peer)
    mlx4_sriov.rping(one, other)
