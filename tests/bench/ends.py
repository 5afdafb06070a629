# SPDX-License-Identifier: GPL-2.0
"""Two guests with IP between them, for each driver on a card of its own."""
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

from cxvmlib import Cluster, Node
from lib.guest.workloads import until

from . import instructions
from .rig import DRIVERS, Rig
from .session import MEMORY_MIB, Session

IPERF_PORT = 5201


def netdev_of(end: Rig, card: int) -> str:
    folder = f"/sys/bus/pci/devices/{end.address(card)}/net"
    return end.guest.run(until(f"[ -d {folder} ]")
                         + f"; ls {folder} | head -1").stdout.strip()


def ip(side: int, host: int) -> str:
    return f"198.18.{side}.{host + 1}"


def set_mtu(ends: list[Rig], mtu: int) -> None:
    for end, side in product(ends, range(2)):
        netdev = netdev_of(end, side)
        end.guest.run(f"ip link set {netdev} mtu {mtu} up && "
                      + until(f"grep -q 1 /sys/class/net/{netdev}/carrier"))


def _manage_subnet(ends: list[Rig]) -> None:
    ends[1].guest.start("mkdir /run/osm && OSM_CACHE_DIR=/run/osm exec opensm "
                        "-t 2000 -f /run/osm/log --dump_files_dir /run/osm")
    for end in ends:
        end.guest.run("modprobe ib_ipoib")


@contextmanager
def connected(session: Session, card: str,
              counted: bool = False) -> Iterator[list[Rig]]:
    """Card 0 of each guest has our driver, and card 1 the stock one. The
    second guest serves iperf3."""
    infiniband = card.endswith("-ib")
    node = Node([card] * 2, "none", distro=session.distro,
                packages=["iperf3", "fio", "opensm"],
                memory_mib=MEMORY_MIB // 4)
    with Cluster([instructions.counted(node) if counted else node, node],
                 wait_for_sm=infiniband) as cluster:
        ends = [Rig(cluster, DRIVERS, number) for number in range(2)]
        for end, side in product(ends, range(2)):
            end.bind(side, DRIVERS[side])
        if infiniband:
            _manage_subnet(ends)
        for (host, end), side in product(enumerate(ends), range(2)):
            end.guest.run("sysctl -q net.ipv4.conf.all.arp_ignore=1 && "
                          f"ip address add {ip(side, host)}/24 "
                          f"dev {netdev_of(end, side)}")
        set_mtu(ends, 2044 if infiniband else 1500)
        ends[1].guest.start(["iperf3", "-s"])
        ends[1].guest.wait_listening(IPERF_PORT)
        yield ends
