# SPDX-License-Identifier: GPL-2.0
"""Virtual functions behind the embedded switch, each in a container."""
import time
from contextlib import contextmanager

import pytest

from cxvmlib import Card
from lib.guest import sriov
from lib.guest.shell import Shell, until
from lib.guest.station import Station

CARD = "cx6dx-eth"
BROADCAST, GROUP = "ff:ff:ff:ff:ff:ff", "01:00:5e:01:02:03"
FORGED, UNKNOWN = "02:00:00:00:0b:ad", "02:00:00:00:0b:ae"
VLAN, PRIORITY = 100, 5


def mac_of(vf):
    return f"02:00:00:00:00:{vf.index + 1:02x}"


@contextmanager
def setting(station, change, undo):
    station.vf.set(change)
    try:
        yield
    finally:
        station.vf.set(undo)


@pytest.fixture(scope="module", params=sriov.PAIRINGS, ids="-".join)
def guests(request, programs):
    with sriov.hosting(request.param, [Card(CARD, vfs=2)], programs,
                       CARD, iommu=True) as both:
        yield both


@pytest.fixture(scope="module")
def pf(guests):
    return guests[0][CARD]


@pytest.fixture(scope="module")
def stations(guests, pf):
    """The physical function's netdev is up before it has virtual ones."""
    found = {"physical": Station(pf.shell, pf.path, 10),
             "remote": Station(Shell(guests[1]), pf.path, 20)}
    found["remote"].set("promisc on")
    pf.enable(2)
    for name, vf in zip(("one", "virtual"), pf.vfs):
        vf.set(f"mac {mac_of(vf)}")
        vf.attach()
        found[name] = Station(pf.shell, vf, vf.index + 1)
    return found


@pytest.fixture
def one(stations):
    return stations["one"]


@pytest.fixture
def other(stations):
    return stations["virtual"]


@pytest.fixture
def remote(stations):
    return stations["remote"]


@pytest.fixture(params=["virtual", "physical", "remote"])
def peer(request, stations):
    return stations[request.param]


def test_the_mac_is_what_was_given(one, other):
    for station in one, other:
        assert station.mac == mac_of(station.vf)
        assert station.vf.shown()["address"] == station.mac


def test_data(programs, pf, one, remote, peer):
    def on_the_wire():
        return pf.status()["ports"][0]["sent_bytes"]

    assert one.reaches(peer) == peer.reaches(one) == "untagged"
    before, wire = one.vf.counters(), on_the_wire()
    one.stream_to(peer)
    peer.stream_to(one)
    for name in "rx_bytes", "tx_bytes":
        assert one.vf.counters()[name] > before[name] + 200000
    assert (on_the_wire() - wire > 200000) == (peer is remote)
    sriov.exchange(programs, one.end, peer.end, under=one.under)


def test_the_physical_function_keeps_its_wire(stations, remote):
    stations["physical"].stream_to(remote)


def test_frames_go_only_where_they_are_wanted(stations, one, other, remote):
    for listener in other, stations["physical"], remote:
        one.reaches(listener, BROADCAST)
    remote.reaches(one, BROADCAST)
    assert remote.is_kept_from(other, one.mac)
    assert remote.is_kept_from(one, GROUP)
    one.run(f"ip maddress add {GROUP} dev {one.netdev}")
    remote.reaches(one, GROUP)
    assert remote.is_kept_from(other, GROUP)


def test_a_forged_source_is_dropped(one, peer):
    one.reaches(peer, source=FORGED)
    with setting(one, "spoofchk on", "spoofchk off"):
        assert one.vf.shown()["spoofchk"]
        dropped = one.vf.counters()["tx_dropped"]
        assert one.is_kept_from(peer, source=FORGED)
        assert one.vf.counters()["tx_dropped"] == dropped + 1


def test_an_untrusted_one_cannot_listen_to_others(pf, stations, one, other,
                                                  remote):
    """That is our rule. Stock's switch grants any address."""
    guarded = pf.guest.node.driver == "connectx"
    for owner in other, stations["physical"]:
        one.run(f"bridge fdb add {owner.mac} dev {one.netdev}")
        one.run(f"bridge fdb add {UNKNOWN} dev {one.netdev}")
        remote.reaches(one, UNKNOWN)
        assert remote.is_kept_from(one, owner.mac) == guarded
        with setting(one, "trust on", "trust off"):
            remote.reaches(one, owner.mac)
        assert remote.is_kept_from(one, owner.mac) == guarded
        remote.reaches(owner)
        for address in owner.mac, UNKNOWN:
            one.run(f"bridge fdb del {address} dev {one.netdev}")


@pytest.mark.parametrize("change", [
    "vlan 4096", "vlan 1 qos 8", "vlan 1 proto 802.1ad", f"mac {GROUP}"])
def test_a_bad_setting_changes_nothing(pf, one, change):
    before = one.vf.shown() | {"stats": 0}
    assert pf.shell.attempt(f"ip link set {pf.netdev} vf 0 {change}")[0]
    assert one.vf.shown() | {"stats": 0} == before


def test_a_vlan_is_added_removed_and_enforced(one, other, remote):
    with setting(one, f"vlan {VLAN} qos {PRIORITY}", "vlan 0"):
        assert one.vf.shown()["vlan_list"] == [{"vlan": VLAN, "qos": PRIORITY}]
        assert one.reaches(remote) == str(PRIORITY << 13 | VLAN)
        assert remote.reaches(one, tag=VLAN) == "untagged"
        for forged in VLAN, VLAN + 1:
            assert one.is_kept_from(remote, tag=forged)
        for foreign in None, VLAN + 1:
            assert remote.is_kept_from(one, good_tag=VLAN, tag=foreign)
        with setting(other, f"vlan {VLAN}", "vlan 0"):
            assert one.reaches(other) == "untagged"
    assert one.reaches(remote, tag=VLAN + 1) == str(VLAN + 1)


def test_only_a_trusted_one_can_be_promiscuous(one, remote):
    one.set("promisc on")
    with setting(one, "trust on", "trust off"):
        assert one.vf.shown()["trust"]
        remote.reaches(one, UNKNOWN)
    # Its wish still stands, and the last change of trust has taken effect.
    until(lambda: remote.is_kept_from(one, UNKNOWN))
    one.set("promisc off")
    one.set("promisc on")
    later = GROUP.replace("03", "04")
    one.run(f"ip maddress add {later} dev {one.netdev}")
    remote.reaches(one, later)
    assert remote.is_kept_from(one, UNKNOWN)
    assert remote.is_kept_from(one, GROUP.replace("03", "05"))
    one.set("promisc off")


def test_the_link_obeys_its_state(pf, one, other, remote):
    with setting(one, "state disable", "state auto"):
        one.await_carrier(False)
        assert one.vf.shown()["link_state"] == "disable"
        dropped = one.vf.counters()["rx_dropped"]
        text = remote.send(one.mac)
        until(lambda: one.vf.counters()["rx_dropped"] > dropped)
        assert not one.heard(text)
    with setting(one, "state enable", "state auto"), pf.unplugged():
        other.await_carrier(False)
        one.await_carrier(True)
        with setting(other, "state enable", "state auto"):
            other.await_carrier(True)
            one.reaches(other)
    one.await_carrier(True)
    other.await_carrier(True)
    one.reaches(remote)


def test_a_rate_holds_it_back(one, other):
    """A busy host can only make the stream slower still."""
    with setting(one, "max_tx_rate 1", "max_tx_rate 0"), \
            setting(other, "min_tx_rate 50", "min_tx_rate 0"):
        assert one.vf.shown()["rate"]["max_tx"] == 1
        assert other.vf.status()["vport"]["bw_share"]
        began = time.monotonic()
        one.stream_to(other, 500000)
        assert time.monotonic() - began > 3
        assert one.vf.status()["vport"]["pauses"]
    assert not other.vf.status()["vport"]["pauses"]
    assert not one.vf.status()["vport"]["rate_limit"]


def test_settings_outlast_a_reset_of_the_physical_function(pf, stations, one,
                                                           other, remote):
    """Ours also brings them back after its own function-level reset."""
    fault = "fatal" if pf.guest.node.driver == "connectx" else "reset"
    with setting(one, f"vlan {VLAN} spoofchk on", "vlan 0 spoofchk off"):
        with pf.restarting(one.vf, other.vf):
            pf.fault(fault)
        for station in stations["physical"], one, other:
            station.take_netdev()
        assert one.mac == mac_of(one.vf)
        assert one.reaches(remote) == str(VLAN)
        assert one.is_kept_from(remote, source=FORGED)
    one.stream_to(other)


def test_disabling_takes_everything_back(pf, stations, remote):
    pf.disable()
    pf.assert_vfs_hold_nothing()
    objects = pf.status()["objects"]
    assert not objects["flow_counter"] and not objects["scheduling_element"]
    pf.enable(1, autoprobe=True)
    assert pf.vfs[0].await_device()
    pf.assert_no_complaint()
