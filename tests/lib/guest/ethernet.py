# SPDX-License-Identifier: GPL-2.0
"""Each Ethernet card's netdev, paired with that of a card in another guest."""
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

from cxvmlib import Cluster, Guest
from . import roce, verbs
from .workloads import on_each, until

# Each card talks to the one beside it in the other guest.
GUESTS = [["cx3pro-eth", "cx6dx-eth"], ["cx4lx-eth", "cx5-vf"]]
NETWORKS = {"ipv4": "198.51.100.{}", "ipv6": "2001:db8::{:x}",
            "vlan": "203.0.113.{}"}
BURST = 30
PATIENCE = 60


def fields(text):
    return dict(re.findall(r"^\s*([^:\n]+?)\s*:[ \t]+(.*)$", text,
                           re.MULTILINE))


@dataclass
class End:
    """One end of a pair. Each pair has networks of four addresses."""
    guest: Guest
    netdev: str
    device: str
    card_number: int
    host: int
    peer: "End" = None

    def run(self, command, **options):
        """$dev is the netdev, $net its sysfs folder, $port the RDMA port's."""
        return self.guest.run(
            f"set -e; dev={self.netdev}; net=/sys/class/net/$dev; "
            f"port=/sys/class/infiniband/{self.device}/ports/1; {command}",
            timeout=PATIENCE, **options).stdout

    def address(self, network="ipv4"):
        return NETWORKS[network].format(self.host)

    def bring_up(self):
        vlan = f"vlan{self.host}"
        self.run(f"""
            sysctl -q net.ipv4.conf.$dev.arp_ignore=1
            ip link set $dev up
            ip link add link $dev name {vlan} up type vlan id {roce.VLAN_ID}
            sysctl -q net.ipv4.conf.{vlan}.arp_ignore=1
            ip address add {self.address()}/30 dev $dev
            ip address add {self.address('ipv6')}/126 dev $dev nodad
            ip address add {self.address('vlan')}/30 dev {vlan}
            {until('grep -q 1 $net/carrier')}""")

    def ping(self, network="ipv4", mtu=1500):
        size = mtu - (48 if network == "ipv6" else 28)
        output = self.run(f"ping -c 2 -i 0.05 -w 30 -M do -s {size} -p c0ffee "
                          f"{self.peer.address(network)}")
        assert "wrong data" not in output

    def send_stream(self, network="ipv4", size=1 << 20):
        version, address = ((6, f"[{self.peer.address(network)}]")
                            if network == "ipv6"
                            else (4, self.peer.address(network)))
        sink = self.peer.guest.start(
            f"socat -u TCP{version}-LISTEN:5001,reuseaddr - | cksum")
        sent = self.run(
            f"head -c {size} /dev/urandom >/tmp/stream; cksum </tmp/stream; "
            f"socat -u -b 65536 /tmp/stream TCP:{address}:5001,"
            "retry=100,interval=0.1")
        assert sink.wait(PATIENCE).stdout == sent

    def shown(self, option):
        return fields(self.run(f"ethtool {option} $dev"))

    def statistics(self):
        [link] = json.loads(self.run("ip -j -s link show $dev"))
        return link["stats64"]

    def hears(self, mac):
        """Whether the card lets in the peer's frames for this MAC."""
        count = "cat $net/statistics/rx_packets"
        # Filters reach the card a little after they are set.
        before = int(self.run(f"sleep 0.3; {count}"))
        # Nobody has this address, so nobody answers.
        stranger = "198.18.0.1"
        self.peer.run(f"""
            ip neighbour replace {stranger} lladdr {mac} dev $dev
            ping -q -I $dev -c {BURST} -i 0.002 -W 0.05 {stranger} ||
                [ $? = 1 ]""")
        return int(self.run(count)) - before >= BURST

    @contextmanager
    def changed(self, change, undo):
        self.run(change)
        try:
            yield
        finally:
            self.run(undo)


class Network(dict):
    """{card name: its End}"""

    def __init__(self, cluster, capture):
        self.cluster, self.capture = cluster, capture
        self.control = cluster.emulator.control
        for node, guest in enumerate(cluster.guests):
            ports = roce.ports(guest)
            for pair, card in enumerate(GUESTS[node]):
                self[card] = End(guest, ports[card].netdev, ports[card].device,
                                 2 * node + pair, 4 * pair + node + 1)
                self[card].bring_up()
        for one, other in zip(*GUESTS):
            self[one].peer, self[other].peer = self[other], self[one]


@contextmanager
def connected(driver, capture=None):
    """Only the first guest has two CPUs, and so a second channel."""
    nodes = [verbs.node(driver, cards, cpus=count)
             for cards, count in zip(GUESTS, (2, 1))]
    with Cluster(nodes, capture=capture) as cluster:
        yield Network(cluster, capture)
        on_each(cluster.guests, "cxvm-driver none")
