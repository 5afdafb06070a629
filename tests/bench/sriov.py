# SPDX-License-Identifier: GPL-2.0
"""The row about enabling virtual functions."""
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from cxvmlib import Card

from . import memory
from .ethernet import CARDS
from .figures import Figure, times
from .rig import DRIVERS, PATIENCE_SECONDS, Cost, Rig, rig
from .session import Pair, Session, interleave, values
from .startup import THIRD, UNAVOIDABLE

VFS = 16


class Run(NamedTuple):
    """Of the physical function and the virtual ones together."""
    seconds: float
    commands: int
    firmware_us: Counter[str]
    kilobytes: float


def _all_cards(host: Rig) -> list[Any]:
    return [host.settle(0), *map(host.status, range(1, VFS + 1))]


def _enable(session: Session, card: str, side: int) -> Run:
    node = replace(session.node(1), cards=[
        Card(card, [f"pci.total_vfs={VFS}"], vfs=VFS)])
    with rig(node, [DRIVERS[side]], latency=True) as host:
        host.bind(0, DRIVERS[side])
        held, before = memory.host_bytes(host), _all_cards(host)
        began = time.monotonic()
        host.guest.run(f"""
            set -e; cd /sys/bus/pci; echo 1 >drivers_autoprobe
            cd devices/{host.address(0)}; echo {VFS} >sriov_numvfs
            for vf in virtfn*; do
                until [ -d $vf/infiniband_verbs ]; do sleep 0.05; done
            done""", PATIENCE_SECONDS)
        seconds = time.monotonic() - began
        host.settle(VFS)
        costs = [*map(Cost.between, before, _all_cards(host))]
        return Run(seconds, sum(cost.counters["commands"] for cost in costs),
                   sum((cost.firmware_us for cost in costs), Counter()),
                   (memory.host_bytes(host) - held) / 1e3)


def _own_seconds(runs: Pair[Run]) -> Pair[float]:
    both = runs[0].firmware_us & runs[1].firmware_us
    shared = sum(both[command] for command in UNAVOIDABLE) / 1e6
    return runs[0].seconds - shared, runs[1].seconds - shared


def enable(session: Session) -> Iterator[Figure]:
    if session.pair.family != "mlx5":
        return
    for card in session.card, CARDS["mlx5"]:
        runs = interleave(session.slow_rounds,
                          lambda side: _enable(session, card, side))
        key, title = f"vfs.{card}", f"Enable {VFS} VFs of {card}"
        yield Figure(f"{key}.commands", title, "commands",
                     values(runs, lambda run: run.commands), THIRD)
        yield Figure(f"{key}.memory", title, "kB",
                     values(runs, lambda run: run.kilobytes), THIRD)
        yield Figure(f"{key}.own", f"{title}, less firmware", "s",
                     [*map(_own_seconds, runs)], times("<=", 1 / 2))
