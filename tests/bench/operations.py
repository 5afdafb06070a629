# SPDX-License-Identifier: GPL-2.0
"""The row about an operator's work: reading counters, and a card's recovery.

It uses an Ethernet card of the session's family.
"""
import time
from collections.abc import Iterator

from lib.guest.workloads import until

from .ends import connected, ip, netdev_of
from .ethernet import card_of
from .figures import Figure, times
from .rig import PATIENCE_SECONDS, Cost, Rig
from .session import Session, command_figure, interleave, values

AS_STOCK = times("<=", 1)
SCRAPES = 5


def _scrape(end: Rig, side: int) -> Cost:
    """As an exporter does, far enough apart that no cached value serves."""
    port = f"/sys/class/infiniband/{end.device(side)}/ports/1"
    netdev, before, seconds = netdev_of(end, side), end.status(side), 0.0
    for _ in range(SCRAPES):
        time.sleep(0.3)
        began = time.monotonic()
        end.guest.run(f"ethtool -S {netdev} && cat {port}/*counters/* "
                      f"/sys/class/net/{netdev}/statistics/*")
        seconds += time.monotonic() - began
    return Cost.between(before, end.status(side), seconds)


def _outage(end: Rig, side: int) -> float:
    """A driver may make its netdev anew, which then needs its address."""
    netdevs = f"/sys/bus/pci/devices/{end.address(side)}/net"
    began = time.monotonic()
    # Stock mlx5 recovers only if firmware asks for a reset of the chip.
    end.emulator.fault(f"fatal=7,cure=chip,card={side}")
    end.guest.run(until(
        f"{{ cd {netdevs} && set -- * && ip link set $1 up && "
        f"ip address replace {ip(side, 0)}/24 dev $1 && "
        f"ping -c 1 -W 0.2 {ip(side, 1)}; }} &>/dev/null"), PATIENCE_SECONDS)
    return time.monotonic() - began


def _first_outage(session: Session, side: int) -> float:
    """In new guests, as stock mlx5 does not recover twice within a minute."""
    with connected(session, card_of(session)) as (end, _):
        return _outage(end, side)


def operations(session: Session) -> Iterator[Figure]:
    with connected(session, card_of(session)) as (end, _):
        title = "Reading every counter"
        costs = interleave(session.rounds + 1,
                           lambda side: _scrape(end, side))[1:]
        yield command_figure("monitor.commands", title, costs, AS_STOCK,
                             SCRAPES)
        yield Figure("monitor.time", title, "ms",
                     values(costs, lambda cost: 1e3 * cost.seconds / SCRAPES),
                     AS_STOCK)
    yield Figure("recovery.time", "From a fatal error to a ping", "s",
                 interleave(session.rounds,
                            lambda side: _first_outage(session, side)),
                 AS_STOCK)
