# SPDX-License-Identifier: GPL-2.0
"""The rows about the netdev, on an Ethernet card of the session's family."""
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import NamedTuple

from cxvmlib import Cluster, Node
from lib.guest.workloads import until

from . import instructions, memory
from .figures import Figure, times
from .rig import DRIVERS, Cost, Rig, rig
from .session import MEMORY_MIB, Pair, Session, interleave, values

CARDS = {"mlx4": "cx3pro-eth", "mlx5": "cx6dx-eth"}
MTUS, STREAMS, CPUS = (1500, 9000), (1, 4), (2, 16)
SECONDS = 2
RING = 1024
FRAMES = 50000
DRIVER_MODULES = r"connectx_\w+|mlx[45]_\w+"


class Run(NamedTuple):
    megabits: float  # a second
    # For a gigabyte, on both cards together.
    doorbells: float
    interrupts: float


def _node(session: Session, cards: int, cpus: int, memory_mib: int) -> Node:
    return Node([CARDS[session.pair.family]] * cards, "none", cpus=cpus,
                distro=session.distro, packages=["iperf3"],
                memory_mib=memory_mib)


def _netdev(end: Rig, card: int) -> str:
    folder = f"/sys/bus/pci/devices/{end.address(card)}/net"
    return end.guest.run(until(f"[ -d {folder} ]")
                         + f"; ls {folder} | head -1").stdout.strip()


def _ip(side: int, host: int) -> str:
    return f"198.18.{side}.{host + 1}"


@contextmanager
def _ends(session: Session, counted: bool = False) -> Iterator[list[Rig]]:
    """Two guests, in which card 0 has our driver and card 1 the stock one."""
    node = _node(session, 2, 1, MEMORY_MIB // 4)
    with Cluster([instructions.counted(node) if counted else node,
                  node]) as cluster:
        ends = [Rig(cluster, DRIVERS, node) for node in range(2)]
        for (host, end), side in product(enumerate(ends), range(2)):
            end.bind(side, DRIVERS[side])
            end.guest.run("sysctl -q net.ipv4.conf.all.arp_ignore=1 && "
                          f"ip address add {_ip(side, host)}/24 "
                          f"dev {_netdev(end, side)}")
        for end in ends:
            end.guest.run("modprobe pktgen")
        ends[1].guest.start(["iperf3", "-s"])
        ends[1].guest.wait_listening(5201)
        yield ends


def _iperf(ends: list[Rig], side: int, streams: int) -> Run:
    before = [end.status(side) for end in ends]
    received = json.loads(ends[0].guest.run(
        f"sleep 0.3; iperf3 -J -c {_ip(side, 1)} -t {SECONDS} -P {streams}"
    ).stdout)["end"]["sum_received"]
    costs = [Cost.between(earlier, end.status(side)).counters
             for earlier, end in zip(before, ends)]
    return Run(received["bits_per_second"] / 1e6,
               *(sum(cost[name] for cost in costs) * 1e9 / received["bytes"]
                 for name in ("mmio_writes", "interrupts")))


def _set_mtu(ends: list[Rig], mtu: int) -> None:
    for end, side in product(ends, range(2)):
        netdev = _netdev(end, side)
        end.guest.run(f"ip link set {netdev} mtu {mtu} up && "
                      + until(f"grep -q 1 /sys/class/net/{netdev}/carrier"))
    for side in range(2):
        _iperf(ends, side, 1)


def tcp(session: Session) -> Iterator[Figure]:
    with _ends(session) as ends:
        for mtu in MTUS:
            _set_mtu(ends, mtu)
            for streams in STREAMS:
                runs = interleave(session.rounds,
                                  lambda side: _iperf(ends, side, streams))
                key = f"tcp.{mtu}.{streams}"
                title = f"TCP, MTU {mtu}, {streams} at once"
                yield Figure(f"{key}.rate", title, "Mb/s",
                             values(runs, lambda run: run.megabits),
                             times(">=", 1))
                yield Figure(f"{key}.doorbells", f"{title}, for a GB",
                             "MMIO writes",
                             values(runs, lambda run: run.doorbells),
                             times("<=", 1))
                yield Figure(f"{key}.interrupts", f"{title}, for a GB",
                             "interrupts",
                             values(runs, lambda run: run.interrupts),
                             times("<=", 1))


def _flood(sender: Rig, receiver: Rig, side: int) -> tuple[int, float]:
    """Sends the shortest frames to an IP address that nobody has; returns how
    many the receiver's netdev got, and the seconds that it took."""
    there = f"/sys/class/net/{_netdev(receiver, side)}"
    mac = receiver.guest.run(f"cat {there}/address").stdout.strip()
    count = f"sleep 0.5; cat {there}/statistics/rx_packets"
    before = int(receiver.guest.run(count).stdout)
    netdev = _netdev(sender, side)
    result = sender.guest.run(f"""
        set -e; cd /proc/net/pktgen
        echo rem_device_all >kpktgend_0; echo add_device {netdev} >kpktgend_0
        for setting in 'count {FRAMES}' 'pkt_size 60' 'dst 198.19.0.1' \\
            'dst_mac {mac}'; do echo $setting >{netdev}; done
        echo start >pgctrl; cat {netdev}""").stdout
    return (int(receiver.guest.run(count).stdout) - before,
            int(re.findall(r"Result: OK: (\d+)", result)[0]) / 1e6)


def _frame_instructions(ends: list[Rig], meter: instructions.Meter, side: int,
                        sent: bool) -> float:
    with meter.counting() as spent:
        received, _ = _flood(ends[not sent], ends[sent], side)
    return spent.total() / (FRAMES if sent else received)


def frames(session: Session) -> Iterator[Figure]:
    with _ends(session) as ends:
        _set_mtu(ends, MTUS[0])
        runs = interleave(session.rounds,
                          lambda side: _flood(ends[0], ends[1], side))
    yield Figure("frames.rate", "Frames of 60 bytes received", "a second",
                 values(runs, lambda run: run[0] / run[1]), times(">=", 1))
    target = times("<=", 0.5 if session.pair.family == "mlx5" else 1)
    with _ends(session, counted=True) as ends:
        _set_mtu(ends, MTUS[0])
        meter = instructions.Meter(ends[0].guest, DRIVER_MODULES)
        for way in "sent", "received":
            yield Figure(
                f"frames.{way}", f"In the driver, for a frame {way}",
                "instructions", interleave(
                    session.rounds, lambda side: _frame_instructions(
                        ends, meter, side, way == "sent")), target)


def _port_kilobytes(node: Node) -> Pair[float]:
    def raise_port(side: int) -> float:
        guest.bind(side, DRIVERS[side])
        netdev = _netdev(guest, side)
        guest.guest.run(f"ethtool -G {netdev} rx {RING} tx {RING}")
        before = memory.host_bytes(guest)
        guest.guest.run(f"ip link set {netdev} up && sleep 1")
        grown = memory.host_bytes(guest) - before
        # The drivers differ in how many channels they choose.
        queues = guest.guest.run(f"ls /sys/class/net/{netdev}/queues").stdout
        return grown / 1e3 / len(re.findall("rx-", queues))

    with rig(node) as guest:
        return raise_port(0), raise_port(1)


def port_memory(session: Session) -> Iterator[Figure]:
    for cpus in CPUS:
        yield Figure(f"port.{cpus}", f"A running channel, {cpus} CPUs", "kB",
                     [_port_kilobytes(_node(session, 2, cpus, MEMORY_MIB))],
                     times("<", 1))
