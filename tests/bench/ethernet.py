# SPDX-License-Identifier: GPL-2.0
"""The rows about the netdev, on an Ethernet card of the session's family."""
import json
import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from cxvmlib import Node
from lib.guest.workloads import until

from . import instructions, memory
from .ends import connected, ip, netdev_of, set_mtu
from .figures import Figure, times
from .rig import DRIVERS, Cost, Rig, rig
from .session import (MEMORY_MIB, Pair, Session, command_figure, interleave,
                      values)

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


def card_of(session: Session) -> str:
    return CARDS[session.pair.family]


def link(session: Session) -> Iterator[Figure]:
    def bind_and_raise(side: int) -> Cost:
        before = guest.status(side)
        guest.bind(side, DRIVERS[side])
        netdev = netdev_of(guest, side)
        guest.guest.run(f"ip link set {netdev} up && "
                        + until(f"grep -q 1 /sys/class/net/{netdev}/carrier"))
        return Cost.between(before, guest.settle(side))

    # Stock mlx4 is never idle: it keeps reading a running port's counters.
    if session.pair.family != "mlx5":
        return
    with rig(Node([card_of(session)] * 2, "none", cpus=2,
                  distro=session.distro)) as guest:
        costs = interleave(1, bind_and_raise)
    yield command_figure("link.commands", "Probe to idle, Ethernet link up",
                         costs, times("<=", 1 / 3))


def _iperf(ends: list[Rig], side: int, streams: int) -> Run:
    before = [end.status(side) for end in ends]
    received = json.loads(ends[0].guest.run(
        f"sleep 0.3; iperf3 -J -c {ip(side, 1)} -t {SECONDS} -P {streams}"
    ).stdout)["end"]["sum_received"]
    costs = [Cost.between(earlier, end.status(side)).counters
             for earlier, end in zip(before, ends)]
    return Run(received["bits_per_second"] / 1e6,
               *(sum(cost[name] for cost in costs) * 1e9 / received["bytes"]
                 for name in ("mmio_writes", "interrupts")))


def tcp_figures(session: Session, ends: list[Rig], key: str, title: str,
                streams: int) -> Iterator[Figure]:
    interleave(1, lambda side: _iperf(ends, side, 1))
    runs = interleave(session.rounds, lambda side: _iperf(ends, side, streams))
    yield Figure(f"{key}.rate", title, "Mb/s",
                 values(runs, lambda run: run.megabits), times(">=", 1))
    yield Figure(f"{key}.doorbells", f"{title}, for a GB", "MMIO writes",
                 values(runs, lambda run: run.doorbells), times("<=", 1))
    yield Figure(f"{key}.interrupts", f"{title}, for a GB", "interrupts",
                 values(runs, lambda run: run.interrupts), times("<=", 1))


def tcp(session: Session) -> Iterator[Figure]:
    with connected(session, card_of(session)) as ends:
        for mtu, streams in product(MTUS, STREAMS):
            set_mtu(ends, mtu)
            yield from tcp_figures(session, ends, f"tcp.{mtu}.{streams}",
                                   f"TCP, MTU {mtu}, {streams} at once",
                                   streams)


def _flood(sender: Rig, receiver: Rig, side: int) -> tuple[int, float]:
    """Sends the shortest frames to an IP address that nobody has; returns how
    many the receiver's netdev got, and the seconds that it took."""
    there = f"/sys/class/net/{netdev_of(receiver, side)}"
    mac = receiver.guest.run(f"cat {there}/address").stdout.strip()
    count = f"sleep 0.5; cat {there}/statistics/rx_packets"
    before = int(receiver.guest.run(count).stdout)
    netdev = netdev_of(sender, side)
    result = sender.guest.run(f"""
        set -e; modprobe pktgen; cd /proc/net/pktgen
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
    with connected(session, card_of(session)) as ends:
        runs = interleave(session.rounds,
                          lambda side: _flood(ends[0], ends[1], side))
    yield Figure("frames.rate", "Frames of 60 bytes received", "a second",
                 values(runs, lambda run: run[0] / run[1]), times(">=", 1))
    target = times("<=", 0.5 if session.pair.family == "mlx5" else 1)
    with connected(session, card_of(session), counted=True) as ends:
        ends[0].guest.run("modprobe pktgen")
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
        netdev = netdev_of(guest, side)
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
        node = Node([card_of(session)] * 2, "none", cpus=cpus,
                    distro=session.distro, memory_mib=MEMORY_MIB)
        yield Figure(f"port.{cpus}", f"A running channel, {cpus} CPUs", "kB",
                     [_port_kilobytes(node)], times("<", 1))
