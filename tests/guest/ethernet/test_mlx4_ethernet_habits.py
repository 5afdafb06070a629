# SPDX-License-Identifier: GPL-2.0
"""An mlx4 Ethernet port that a BMC shares, and one whose MAC changes."""
import pytest

from cxvmlib import Card, Cluster, Node
from lib.guest.function import Function
from lib.guest.shell import Shell, until

CARDS = [Card("cx3pro-eth", ["port1.bmc=yes", "caps.user_mac=1"]),
         "cx3pro-eth"]
BROADCAST, ALL_NODES, STRANGER = 0xffffffffffff, 0x333300000001, 0x020000000099
# An EtherType for experiments, so that nothing else is counted.
SEND = """import socket, sys
with socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as s:
    s.bind((sys.argv[1], 0))
    for mac in sys.argv[2:]:
        s.send(bytes.fromhex(mac + "02000000007788b5") + bytes(46))
"""


class Rig:
    def __init__(self, cluster):
        self.guest, self.emulator = cluster.guests[0], cluster.emulator
        self.shell = Shell(self.guest)
        self.shared, self.peer = (Function(cluster, slot, shell=self.shell)
                                  for slot in (0, 1))
        self.shell("sysctl -q net.ipv6.conf.all.disable_ipv6=1")
        self.netdev, self.sender = map(self.raise_link,
                                       (self.shared, self.peer))

    def raise_link(self, function):
        name = until(lambda: self.shell.attempt(
            f"grep -lx 0 {function.path}/net/*/dev_port | cut -d/ -f8"
        )[1].strip())
        self.shell(f"ip link set {name} up")
        self.await_carrier(name)
        return name

    def await_carrier(self, name):
        until(lambda: self.shell.read(f"/sys/class/net/{name}/carrier") == "1")

    def bmc(self):
        status = self.shared.status()["bmc"]
        return status | status["ports"][0]

    def await_requests(self, count):
        until(lambda: (self.bmc()["asked"], self.bmc()["waiting"])
              == (count, 0))
        assert not self.bmc()["refused"]

    def send(self, *macs):
        self.guest.run(["python3", "-c", SEND, self.sender,
                        *(f"{mac:012x}" for mac in macs)])

    def host_frames(self):
        return int(self.shell.read(
            f"/sys/class/net/{self.netdev}/statistics/rx_packets"))

    def deliveries(self, mac):
        """Whether the BMC and the host get it. A broadcast follows it, which
        both get, so that there is something to wait for."""
        bmc, host = self.bmc()["frames"], self.host_frames()
        self.send(mac, BROADCAST)
        until(lambda: self.bmc()["frames"] > bmc and self.host_frames() > host)
        return (self.bmc()["frames"] - bmc - 1, self.host_frames() - host - 1)


@pytest.fixture(scope="module", params=["connectx", "stock"])
def rig(request):
    node = Node(CARDS, request.param, install_driver=request.param != "stock")
    with Cluster([node]) as cluster:
        yield Rig(cluster)
        cluster.guests[0].unload()


def test_the_bmc_gets_its_frames(rig):
    rig.await_requests(3)
    until(lambda: rig.deliveries(rig.bmc()["mac"]) == (1, 0))
    assert rig.deliveries(STRANGER) == (0, 0)


def test_a_promiscuous_netdev_sees_them_too(rig):
    for mode, seen in ("on", 1), ("off", 0):
        rig.shell(f"ip link set {rig.netdev} promisc {mode}")
        until(lambda: rig.deliveries(STRANGER) == (0, seen))
        until(lambda: rig.deliveries(rig.bmc()["mac"]) == (1, seen))


def test_a_group_is_left_and_joined_again(rig):
    rig.shell(f"ip link set {rig.netdev} promisc on")
    rig.emulator.control("link 0 1 down")
    rig.await_requests(4)
    rig.emulator.control("link 0 1 up")
    rig.await_requests(5)
    rig.await_carrier(rig.netdev)
    until(lambda: rig.deliveries(ALL_NODES) == (1, 1))
    rig.shell(f"ip link set {rig.netdev} promisc off")


def test_firmware_is_told_of_the_host(rig):
    rig.shell(f"ip link set {rig.netdev} mtu 4000 address 02:00:00:00:00:44")
    until(lambda: (rig.bmc()["host_mtu"], rig.bmc()["host_mac"])
          == (4000, 0x020000000044))
    assert rig.bmc()["driver"].startswith("Linux,")


def test_refused_filters_leave_the_port_working(rig):
    for command in "SET_VLAN_FLTR", "SET_MCAST_FLTR":
        rig.shell(f"ip link set {rig.netdev} down")
        rig.shared.fault(f"fail={command},count=all")
        rig.shell(f"ip link set {rig.netdev} up")
        rig.await_carrier(rig.netdev)
        frames = rig.host_frames()
        until(lambda: rig.send(rig.bmc()["host_mac"])
              or rig.host_frames() > frames)
        rig.shared.fault("clear")
    assert rig.emulator.fired("fail")


def test_a_refused_group_leaves_the_port_working(rig):
    """The first entry that is written is that of the port's own address."""
    rig.shell(f"ip link set {rig.netdev} down")
    rig.shared.fault("fail=MGID_HASH,nth=2")
    rig.shell(f"ip link set {rig.netdev} up")
    rig.await_carrier(rig.netdev)
    frames = rig.host_frames()
    until(lambda: rig.send(rig.bmc()["host_mac"])
          or rig.host_frames() > frames)
    rig.shared.fault("clear")


def test_datagrams_need_no_first_gid(rig):
    """A GID that is in use when the MAC changes leaves its entry empty."""
    [device] = rig.peer.children("infiniband")
    gids = f"/sys/class/infiniband/{device}/ports/1/gids"
    rig.shell(f"ip address add 198.51.100.1/24 dev {rig.sender}")

    def pingpong(kind, options):
        command = f"exec ibv_{kind}_pingpong -d {device} -e {options}"
        server = rig.guest.start(command)
        rig.guest.wait_listening(18515)
        return server, rig.guest.start(f"{command} localhost")

    holders = pingpong("rc", "-g 0 -n 99999999")
    until(lambda: rig.shell(f"rdma res show qp link {device}/1"
                            ).count("type RC state RTS") == 2)
    rig.shell(f"ip link set {rig.sender} address 02:00:00:00:00:55")
    until(lambda: not rig.shell.attempt(f"grep -qs fe00:0055 {gids}/?")[0])
    for job in holders:
        job.kill()
        job.wait(check=False)
    assert set(rig.shell.read(f"{gids}/0")) == {"0", ":"}

    index = rig.shell(f"cd {gids}; grep -ls ffff:c633 ?; cd /").split()[0]
    for job in pingpong("ud", f"-g {index} -n 5 -s 256"):
        job.wait()
