# SPDX-License-Identifier: GPL-2.0
"""The rows about a card that has only just been bound."""
import re
from collections.abc import Iterator

from cxvmlib import Node

from . import memory
from .figures import Figure, times
from .rig import DRIVERS, Cost, rig
from .session import Pair, Session, command_figure, interleave, values

THIRD = times("<=", 1 / 3)
# Firmware that no driver can start without, and the wait after mlx4's reset.
UNAVOIDABLE = ("RUN_FW", "INIT_HCA", "MAP_FA", "MAP_ICM_AUX", "MANAGE_PAGES")
RESET_SECONDS = {"mlx4": 1.0, "mlx5": 0.0}
MANY_FUNCTIONS = 16
FEW_CPUS, MANY_CPUS = 2, 16


def probe(session: Session) -> Iterator[Figure]:
    costs = [session.probes]
    yield command_figure("probe.commands", "Probe to idle", costs,
                         times("<=", 1 / 8))
    for counter, unit in (("mmio_reads", "MMIO reads"),
                          ("interrupts", "interrupts"),
                          ("dma_bytes", "DMA bytes")):
        yield Figure(f"probe.{counter}", "Probe to idle", unit,
                     values(costs, lambda cost: cost.counters[counter]))


def _unavoidable_seconds(family: str, costs: Pair[Cost]) -> float:
    """For one function: the lesser of what the two drivers spent."""
    both = costs[0].firmware_us & costs[1].firmware_us
    return (RESET_SECONDS[family]
            + sum(both[command] for command in UNAVOIDABLE) / 1e6)


def _start_figures(family: str, functions: int,
                   costs: list[Pair[Cost]]) -> Iterator[Figure]:
    key = f"start.{functions}"
    title = f"Bind {functions} to first message"
    own = []
    for ours, stock in costs:
        shared = functions * _unavoidable_seconds(family, (ours, stock))
        own.append((1e3 * (ours.seconds - shared),
                    1e3 * (stock.seconds - shared)))
    yield Figure(f"{key}.own", f"{title}, less firmware", "ms", own, THIRD)
    yield Figure(f"{key}.total", f"{title}, in all", "ms",
                 values(costs, lambda cost: 1e3 * cost.seconds))


def start(session: Session) -> Iterator[Figure]:
    with rig(session.node(1), latency=True) as one:
        def start_and_stop(side: int) -> Cost:
            cost = one.work("start", one.module(DRIVERS[side]), 0)
            one.unbind(0)
            return cost

        # The first round also pays for translating the drivers' code.
        costs = interleave(session.rounds + 1, start_and_stop)[1:]
    yield from _start_figures(one.family, 1, costs)


def start_many(session: Session) -> Iterator[Figure]:
    """A guest for each measurement: powering off is quicker than unbinding."""
    families = []

    def start_all(side: int) -> Cost:
        with rig(session.node(MANY_FUNCTIONS), [DRIVERS[side]],
                 latency=True) as many:
            families.append(many.family)
            return many.work("start", many.module(DRIVERS[side]), 0,
                             MANY_FUNCTIONS)

    costs = interleave(session.slow_rounds, start_all)
    yield from _start_figures(families[0], MANY_FUNCTIONS, costs)


def _idle_bytes(node: Node) -> Pair[Pair[int]]:
    """Returns the kernel's and firmware's growth, for each driver."""
    cards = iter(range(len(node.cards)))

    def held() -> Pair[int]:
        return memory.host_bytes(guest), memory.firmware_bytes(guest)

    def bind_next(side: int) -> Pair[int]:
        before = held()
        guest.bind(next(cards), DRIVERS[side])
        after = held()
        return after[0] - before[0], after[1] - before[1]

    with rig(node) as guest:
        # A driver's first function also pays for what all of them share.
        return interleave(2, bind_next)[1]


def idle_memory(session: Session) -> Iterator[Figure]:
    kilobytes = {}
    for cpus in FEW_CPUS, MANY_CPUS:
        grown = [_idle_bytes(session.node(4, cpus))
                 for _ in range(session.slow_rounds)]
        kilobytes[cpus] = values(grown, lambda growth: growth[0] / 1e3)
        yield Figure(f"memory.{cpus}", f"Idle function, {cpus} CPUs", "kB",
                     kilobytes[cpus], times("<=", 1 / 4))
    yield Figure(
        "memory.flatness", f"Idle function, {MANY_CPUS} CPUs", "kB",
        [(many[0], few[0]) for many, few in zip(kilobytes[MANY_CPUS],
                                                kilobytes[FEW_CPUS])],
        times("<=", 1.1), against=f"ours at {FEW_CPUS}")
    yield Figure("memory.firmware", "Idle function, lent to firmware", "kB",
                 values(grown, lambda growth: growth[1] / 1e3))


def module_size(session: Session) -> Iterator[Figure]:
    guest = session.pair.guest
    guest.run("modprobe -a mlx4_ib mlx4_en mlx5_ib")
    loaded = guest.run(["cat", "/proc/modules"]).stdout
    ours, stock = (sum(map(int, re.findall(rf"^{prefix}_\w+ (\d+)", loaded,
                                           re.MULTILINE))) / 1e3
                   for prefix in ("connectx", "mlx[45]"))
    yield Figure("size", "Loaded modules, both families", "kB",
                 [(ours, stock)], times("<=", 1 / 5))
