# SPDX-License-Identifier: GPL-2.0
"""Virtual functions of InfiniBand cards, set up as an administrator would."""
import json

import pytest

from cxvmlib import Card, build
from cxvmlib.spec import PROFILES
from lib.guest import sriov, verbs
from lib.guest.shell import until
from lib.guest.sriov import await_state, end_of

# The second card's last function is beyond the eight that need no ARI.
CARDS = [Card("cx5-ib", vfs=2), Card("cx7-ib", vfs=9)]
VF_DEVICES = {"cx5-ib": "0x1018", "cx7-ib": "0x101e"}
ONE_CASE = ["data/rc/write"]


def guid(vf, kind):
    return 0x0200000000000000 | vf.number << 8 | {"node": 1, "port": 2}[kind]


def with_colons(number, digits):
    return number.to_bytes(8, "big").hex(":", digits // 2)


def identify(vf):
    vf.set(f"node_guid {with_colons(guid(vf, 'node'), 2)}",
           f"port_guid {with_colons(guid(vf, 'port'), 2)}", "state auto")


@pytest.fixture(scope="module", params=sriov.PAIRINGS, ids="-".join)
def guests(request, programs):
    with sriov.hosting(request.param, CARDS, programs, "cx5-ib") as both:
        # Its netdevs are what `ip link` sets virtual functions through.
        both[0]["cx5-ib"].shell("modprobe ib_ipoib")
        yield both


@pytest.fixture(scope="module", params=VF_DEVICES)
def pf(request, guests):
    """With all its virtual functions enabled, and two of them running."""
    function = guests[0][request.param]
    function.card_name = request.param
    function.assert_vfs_hold_nothing()
    function.enable(len(function.vfs))
    for vf in function.vfs[0], function.vfs[-1]:
        identify(vf)
        vf.attach()
        await_state(vf, "ACTIVE")
    return function


@pytest.fixture
def one(pf):
    return pf.vfs[0]


@pytest.fixture
def other(pf):
    return pf.vfs[-1]


def test_linux_finds_them(pf):
    assert pf.shell.read(f"{pf.path}/sriov_totalvfs") == str(len(pf.vfs))
    for vf in pf.vfs:
        link = pf.shell(f"readlink {pf.path}/virtfn{vf.index}")
        assert link.strip() == f"../{vf.address}"
        assert pf.shell.read(f"{vf.path}/device") == VF_DEVICES[pf.card_name]


def test_cxctl_names_their_physical_function(pf, one):
    program = build.cxctl(pf.guest.node.distro, str(PROFILES))
    listed = json.loads(pf.shell(f"{program} list --json"))["devices"]
    owners = {row["pci"]: row["physical_function"] for row in listed}
    assert (owners[one.address], owners[pf.address]) == (pf.address, None)
    assert "PHYSICAL_FUNCTION" in pf.shell(f"{program} list")


def test_their_pages_come_through_the_physical_function(pf, one):
    status = one.status()
    assert status["pages"] > 1024
    assert "MANAGE_PAGES" not in status["command_counts"]
    until(lambda: all(vf.status()["pages"] for vf in pf.vfs))


def test_their_identity_is_what_was_given(pf, one, other):
    def read(function, name):
        return function.shell.read(f"{function.path}/infiniband/*/{name}")

    for vf in one, other:
        assert read(vf, "node_guid") == with_colons(guid(vf, "node"), 4)
        assert read(vf, "ports/1/gids/0").endswith(
            with_colons(guid(vf, "port"), 4))
        assert read(vf, "ports/1/lid") == read(pf, "ports/1/lid")
        assert vf.shown()["link_state"] == "auto"


@pytest.mark.parametrize("peer", ["virtual", "physical", "remote"])
def test_data(guests, programs, pf, one, other, peer):
    far = {"virtual": lambda: end_of(other), "physical": lambda: end_of(pf),
           "remote": lambda: verbs.ends(guests[1])["cx5-ib"]}[peer]()
    before, wire = one.counters(), pf.status()["ports"][0]["sent_packets"]
    sriov.exchange(programs, end_of(one), far,
                   [*sriov.CASES, "multicast/fabric"])
    moved = {name: now - before[name] for name, now in one.counters().items()}
    assert moved["rx_bytes"] and moved["tx_bytes"]
    on_the_wire = pf.status()["ports"][0]["sent_packets"] - wire
    assert (on_the_wire >= moved["tx_packets"]) == (peer == "remote")


def test_the_link_obeys_its_policy(pf, one, other):
    one.set("state disable")
    await_state(one, "DOWN")
    assert one.shown()["link_state"] == "disable"
    await_state(other, "ACTIVE")
    one.set("state enable")
    await_state(one, "ACTIVE")
    with pf.unplugged():
        await_state(other, "DOWN")
        await_state(one, "INIT")
    one.set("state auto")
    for vf in one, other:
        await_state(vf, "ACTIVE")


def test_a_reset_of_one_spares_the_rest(programs, pf, one, other):
    resets = [function.resets() for function in (one, other, pf)]
    running = one.status()["pages"]
    one.detach()
    one.shell(f"echo 1 >{one.path}/reset")
    until(lambda: one.status()["pages"] < running / 100)
    one.attach()
    await_state(one, "ACTIVE")
    sriov.exchange(programs, end_of(one), end_of(other), ONE_CASE)
    assert one.resets() > resets[0]
    assert [other.resets(), pf.resets()] == resets[1:]


def test_they_fail_and_return_with_the_physical_function(programs, pf, one,
                                                         other):
    with pf.restarting(one, other):
        pf.fault("reset")
    for vf in one, other:
        await_state(vf, "ACTIVE")
    assert one.status()["vport"]["node_guid"] == guid(one, "node")
    sriov.exchange(programs, end_of(one), end_of(other), ONE_CASE)


def test_disabling_takes_everything_back(pf, one):
    pf.disable()
    pf.assert_vfs_hold_nothing()
    assert pf.shell.attempt(f"[ -e {one.path} ]")[0]
    pf.enable(1, autoprobe=True)
    assert one.await_device()
    assert not pf.vfs[1].status()["vf_enable"]
    pf.assert_no_complaint()
