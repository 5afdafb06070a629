# SPDX-License-Identifier: GPL-2.0
"""Addresses on the cards' Ethernet ports, and the GIDs that follow from them.

Every port of every guest joins the same three networks. Its host number is
16 * node + card + 1, so a guest's first card is .1, .17, .33 and so on.
"""
import re
from ipaddress import IPv6Address, ip_address
from pathlib import Path
from typing import NamedTuple

CARDS = ("cx3pro-eth", "cx4lx-eth", "cx6dx-eth", "cx5-vf")
VLAN_ID = 100
NETWORKS = {"ipv4": "198.51.100.{}/24", "ipv6": "2001:db8::{:x}/64",
            "vlan": "203.0.113.{}/24"}
GID_TRIES = 50


class Port(NamedTuple):
    guest: object
    device: str
    port: int
    netdev: str
    host: int

    @property
    def family(self):
        return self.device.partition("_")[0]

    @property
    def vlan_netdev(self):
        return f"vlan{self.host}"

    def prefix(self, network="ipv4"):
        return NETWORKS[network].format(self.host)

    def address(self, network="ipv4"):
        return self.prefix(network).partition("/")[0]

    def gids(self):
        """Returns the kernel's table, {(GID, RoCE version): index}."""
        text = self.guest.run(
            ["ibv_devinfo", "-v", "-d", self.device, "-i", self.port]).stdout
        return {(IPv6Address(gid), int(version)): int(index)
                for index, gid, version in
                re.findall(r"GID\[ *(\d+)\]:\s+(\S+), RoCE v(\d)", text)}

    def gids_when(self, condition):
        """The kernel updates the table a little after an address changes."""
        for _ in range(GID_TRIES):
            if condition(table := self.gids()):
                return table
        raise AssertionError(f"{self.device}'s GIDs stay at {table}")

    def gid_index(self, network="ipv4", version=2):
        key = gid_of(self.address(network)), version
        return self.gids_when(lambda table: key in table)[key]


def gid_of(address):
    return IPv6Address(f"::ffff:{address}" if ip_address(address).version == 4
                       else address)


def ports(guest):
    """Returns {card name: its first Ethernet port}."""
    cards = guest.node.resolved_cards()
    lines = guest.run("cd /sys/bus/pci/devices && echo */infiniband/* && "
                      "grep -H . */net/*/dev_port").stdout.splitlines()
    devices = {path.parts[0]: path.name
               for path in map(Path, lines[0].split())}
    netdevs = {}
    for line in sorted(lines[1:], key=lambda line: line.rpartition(":")[2]):
        path, _, number = line.rpartition(":")
        slot, _, name, _ = Path(path).parts
        netdevs.setdefault(slot, (int(number) + 1, name))
    first = 16 * (int(guest.address.rpartition(".")[2]) - 1) + 1
    return {card.name: Port(guest, devices[slot], *netdevs[slot], first + i)
            for i, card in enumerate(cards)
            if (slot := f"0000:{i + 1:02x}:00.0") in netdevs}


def _commands(port, mtu):
    return [f"link set {port.netdev} mtu {mtu} up",
            f"address add {port.prefix()} dev {port.netdev}",
            f"address add {port.prefix('ipv6')} dev {port.netdev} nodad",
            f"link add link {port.netdev} name {port.vlan_netdev} up "
            f"type vlan id {VLAN_ID}",
            f"address add {port.prefix('vlan')} dev {port.vlan_netdev}"]


def bring_up(guest, mtu=1500):
    """Gives each card's port its addresses; returns what ports() does.

    Loading another driver makes new netdevs, which need this again.
    """
    found = ports(guest)
    configure(guest, found.values(), mtu)
    return found


def configure(guest, chosen, mtu=1500):
    """Serves any RDMA device over a netdev, soft-RoCE's too."""
    batch = "\n".join(line for port in chosen for line in _commands(port, mtu))
    # With several ports on one network, each must answer for itself alone.
    guest.run("sysctl -q net.ipv4.conf.all.arp_ignore=1 "
              "net.ipv4.conf.all.arp_announce=2 && "
              f"ip -batch - <<<'{batch}'")
    for port in chosen:
        wait_for_state(port, "ACTIVE")
        port.gid_index("vlan")
        # The RDMA core waits a second for an IPv6 neighbour, and none is asked
        # for until the link-local address has passed duplicate detection.
        # No pipe to grep -q: ip may die of SIGPIPE, which would end the wait.
        guest.run(f'while [ -n "$(ip -6 address show dev {port.netdev} '
                  'tentative -dadfailed)" ]; do sleep 0.2; done')


def wait_for_state(port, state):
    file = f"/sys/class/infiniband/{port.device}/ports/{port.port}/state"
    port.guest.run(f"until grep -q {state} {file}; do sleep 0.2; done")
