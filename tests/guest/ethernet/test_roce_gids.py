# SPDX-License-Identifier: GPL-2.0
"""Whatever befalls a port's addresses, the card's GID table follows the
kernel's, and a stale index fails cleanly."""
from ipaddress import IPv6Address

import pytest

from cxvmlib import Cluster
from lib.guest import roce, verbs

CARDS = ("cx3pro-eth", "cx6dx-eth")
# Each takes two GIDs, so these overfill a table of 256.
SPARE_ADDRESSES = [f"198.18.0.{host}" for host in range(1, 141)]
SPARE_GIDS = {*map(roce.gid_of, SPARE_ADDRESSES)}
GID_COMMANDS = {"mlx4": "SET_PORT", "mlx5": "SET_ROCE_ADDRESS"}


@pytest.fixture(scope="module")
def cluster():
    with Cluster([verbs.node("connectx", CARDS)] * 2) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def ports(cluster):
    return [roce.bring_up(guest) for guest in cluster.guests]


class Subject:
    """A port of the first guest, and its like in the second."""

    def __init__(self, programs, cluster, ports, card):
        self.programs, self.emulator = programs, cluster.emulator
        self.number = CARDS.index(card)
        self.port, self.peer = ports[0][card], ports[1][card]

    def addresses(self, verb, prefixes):
        batch = "\n".join(f"address {verb} {prefix} dev {self.port.netdev}"
                          for prefix in prefixes)
        self.port.guest.run(f"ip -batch - <<<'{batch}'")

    def link(self, state):
        self.emulator.control(f"link {self.number} 1 {state}")
        roce.wait_for_state(self.port, "ACTIVE" if state == "up" else "DOWN")

    def card_gids(self):
        card = self.emulator.control("status")["cards"][self.number]
        return {(IPv6Address(entry["gid"]), entry["version"])
                for entry in card["ports"][0]["gids"]}

    def settle(self, condition):
        """Returns the table once the condition holds and the card agrees."""
        return self.port.gids_when(lambda table: condition(table)
                                   and table.keys() == self.card_gids())

    def settle_with(self, address, present=True):
        key = roce.gid_of(address), 2
        return self.settle(lambda table: (key in table) == present)

    def check_traffic(self):
        verbs.run_between(self.programs, self.port, self.peer,
                          ["roce/ipv4", "roce/stale-index"])

    def connect(self):
        job = verbs.start_between(self.programs, self.port, self.peer,
                                  ["failover/on-demand"])
        expect(job, "a", "moved")
        return job

    def disconnect(self, job):
        job.end_input()
        verbs.judge(job.wait(check=False), self.port, self.peer)


def outcome(job, letter):
    job.wait_for_output(f"{letter}: ")
    return job.stderr.partition(f"{letter}: ")[2].split()[0]


def expect(job, letter, wanted):
    job.write(letter.encode())
    assert outcome(job, letter) == wanted


@pytest.fixture(params=CARDS)
def subject(request, programs, cluster, ports):
    return Subject(programs, cluster, ports, request.param)


def test_link_flaps_under_a_live_qp(subject):
    job = subject.connect()
    subject.link("down")
    job.write(b"b")
    subject.link("up")
    assert outcome(job, "b") == "moved"
    subject.disconnect(job)
    subject.settle_with(subject.port.address())


def test_addresses_flap_under_a_live_qp(subject):
    port, job = subject.port, subject.connect()
    for verb, letter in zip(("add", "del"), "bc"):
        subject.addresses(verb, SPARE_ADDRESSES[:1])
        subject.settle_with(SPARE_ADDRESSES[0], present=verb == "add")
        expect(job, letter, "moved")

    subject.addresses("del", [port.prefix()])
    try:
        subject.settle_with(port.address(), present=False)
        expect(job, "d", "error")
    finally:
        subject.addresses("add", [port.prefix()])
    subject.disconnect(job)
    subject.settle_with(port.address())
    subject.check_traffic()


def test_table_fills(subject):
    port = subject.port
    shown = port.guest.run(
        f"ls /sys/class/infiniband/{port.device}/ports/{port.port}/gids")
    size = len(shown.stdout.split())
    subject.addresses("add", SPARE_ADDRESSES)
    try:
        table = subject.settle(lambda table: size - 1 in table.values())
        last = max(index for (_, version), index in table.items()
                   if version == 2)
        verbs.run_alone(subject.programs, port,
                        ["--gid-index", last, "data/rc/write"])
    finally:
        subject.addresses("del", [f"{one}/32" for one in SPARE_ADDRESSES])
    subject.settle(lambda table: not SPARE_GIDS & {gid for gid, _ in table})
    subject.check_traffic()


def test_firmware_refuses_a_gid(subject):
    """An address asks for two GIDs, and the second gets through."""
    address = SPARE_ADDRESSES[0]
    before = subject.settle_with(address, present=False)
    subject.emulator.control(
        f"fault refuse={GID_COMMANDS[subject.port.family]}")
    subject.addresses("add", [address])
    try:
        assert len(subject.settle_with(address)) == len(before) + 1
    finally:
        subject.addresses("del", [f"{address}/32"])
    assert subject.settle_with(address, present=False) == before
    subject.check_traffic()


def test_mac_changes_while_the_rdma_device_registers(subject):
    port = subject.port
    port.guest.run(
        "rmmod connectx_ib && { modprobe connectx_ib & "
        "for i in 1 2 3 4 5 6 7 8 9; do "
        f"ip link set {port.netdev} address 02:00:00:00:0{subject.number}:0$i"
        "; done; wait $!; }")
    default = IPv6Address(f"fe80::ff:fe00:{subject.number}09")
    subject.settle(lambda table: (default, 2) in table)
    subject.port.gid_index()
    subject.peer.guest.run("ip neighbour flush all")
    subject.check_traffic()
