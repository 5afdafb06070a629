# SPDX-License-Identifier: GPL-2.0
"""mlx4 ports that can run either protocol, and the names that udev gives."""
import re

import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest.workloads import DRIVERS, until

CARDS = ["cx3-vpi", "cx3pro-eth", Card("cx3-vpi", [
    "caps.mixed_port_types=0", "port2.link_layer=ib",
    "port2.suggested_type=0"])]
EITHER, ETHERNET_ONLY, BOTH_ALIKE = (
    f"0000:0{slot}:00.0" for slot in (1, 2, 3))
DEVICES = "/sys/bus/pci/devices"
IB, ETH = "InfiniBand", "Ethernet"


@pytest.fixture(scope="module", params=DRIVERS)
def guest(request):
    node = Node(CARDS, request.param, install_driver=request.param != "stock")
    with Cluster([node]) as cluster:
        yield cluster.guests[0]
        cluster.guests[0].unload()


def assert_ports(guest, slot, layers):
    """The RDMA device is made anew after a change, so this waits for it."""
    guest.run(until(f'[ "$(cat {DEVICES}/{slot}/infiniband/*/ports/*/'
                    f'link_layer | xargs)" = "{" ".join(layers)}" ]'),
              timeout=60)
    netdevs = guest.run(f"cat {DEVICES}/{slot}/net/*/dev_port", check=False)
    assert sorted(map(int, netdevs.stdout.split())) == [
        index for index, layer in enumerate(layers) if layer == ETH]


def set_type(guest, slot, port, kind, check=True):
    return guest.run(f"devlink port set pci/{slot}/{port} type {kind}",
                     check=check)


def assert_each_port_moves_data(guest):
    card = f"{DEVICES}/{EITHER}"
    device, netdev = guest.run(f"ls {card}/infiniband; ls {card}/net"
                               ).stdout.split()
    guest.run(f"ip link set {netdev} up")
    for port, gid in (1, ""), (2, "-g 0"):
        guest.run(until(f"grep -q ACTIVE {card}/infiniband/*/ports/{port}/"
                        "state"), timeout=60)
        command = f"ibv_rc_pingpong -e -n 10 -d {device} -i {port} {gid}"
        server = guest.start(command)
        guest.wait_listening(18515)
        guest.run(f"{command} 127.0.0.1")
        server.wait()


def test_each_port_runs_what_its_cable_does(guest):
    assert_ports(guest, EITHER, [IB, ETH])
    assert_each_port_moves_data(guest)


def test_a_port_changes_its_type(guest):
    set_type(guest, EITHER, 2, "ib")
    assert_ports(guest, EITHER, [IB, IB])
    set_type(guest, EITHER, 2, "eth")
    set_type(guest, EITHER, 1, "eth")
    assert_ports(guest, EITHER, [ETH, ETH])

    set_type(guest, EITHER, 1, "auto")
    assert_ports(guest, EITHER, [IB, ETH])
    assert_each_port_moves_data(guest)


# Each reason as our driver words it, or as the stock one does.
@pytest.mark.parametrize("slot, kind, layers, reason", [
    (ETHERNET_ONLY, "ib", [ETH], "can only be Ethernet|is not supported"),
    (BOTH_ALIKE, "eth", [IB, IB], "to have one type|Only same port types"),
], ids=["ethernet-only", "both-alike"])
def test_what_a_card_cannot_do_is_refused(guest, slot, kind, layers, reason):
    guest.dmesg(clear=True)
    refused = set_type(guest, slot, len(layers), kind, check=False)
    assert refused.status
    assert re.search(f"{slot}.*({reason})", guest.dmesg())
    assert_ports(guest, slot, layers)


def udev_names(guest):
    return guest.run(f"""
        for net in $(ls -d {DEVICES}/0000:0[1-9]:00.0/net/*); do
            udevadm test-builtin net_id /sys/class/net/${{net##*/}} \\
                2>/dev/null | grep -o 'ID_NET_NAME_.*'
        done | sort""").stdout.split()


def test_udev_names_a_netdev_as_under_the_stock_driver():
    cards = ["cx3-vpi", "cx4lx-eth", "cx6dx-eth", "cx5-vf"]
    with Cluster([Node(cards)]) as cluster:
        [guest] = cluster.guests
        ours = udev_names(guest)
        guest.unload()
        guest.load("stock")
        assert ours == udev_names(guest)
    assert sum("_PATH=" in name for name in ours) == len(cards)
