# SPDX-License-Identifier: GPL-2.0
"""One card's turn in a run, and the guest that most of its rows share."""
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any, TypeVar

from cxvmlib import Node
from lib.guest.modules import build_modules

from .figures import Figure, Target
from .rig import DRIVERS, OURS, STOCK, Cost, Rig, rig

# Enough for sixteen functions, a region of 1 GiB, or 100,000 QPs.
MEMORY_MIB = 4096
KERNEL_BENCH = "tests/bench/kernel_bench"

T = TypeVar("T")
# Ours, then the baseline's.
Pair = tuple[T, T]


def interleave(rounds: int, measure: Callable[[int], T]) -> list[Pair[T]]:
    """Calls measure(0) for our side and measure(1) for the other, in turns
    of who goes first."""
    pairs = []
    for number in range(rounds):
        taken = {side: measure(side)
                 for side in ((0, 1), (1, 0))[number % 2]}
        pairs.append((taken[0], taken[1]))
    return pairs


def values(pairs: Sequence[Pair[T]],
           value: Callable[[T], float]) -> list[Pair[float]]:
    return [(value(ours), value(other)) for ours, other in pairs]


def command_figure(key: str, title: str, costs: Sequence[Pair[Cost]],
                   target: Target | None, calls: int = 1) -> Figure:
    return Figure(
        key, title, "commands",
        values(costs, lambda cost: cost.counters["commands"] / calls), target,
        commands={driver: dict(cost.commands)
                  for driver, cost in zip(DRIVERS, costs[0])})


@contextmanager
def side_by_side(node: Node,
                 **options: Any) -> Iterator[tuple[Rig, Pair[Cost]]]:
    """Binds card 0 to our driver and card 1 to the stock one; yields the rig
    and what each probe cost."""
    with rig(node, **options) as pair:
        yield pair, (pair.bind(0, OURS), pair.bind(1, STOCK))


class Session(ExitStack):
    def __init__(self, card: str, rounds: int, distro: str):
        super().__init__()
        self.card, self.rounds, self.distro = card, rounds, distro
        # For the rows in which a round takes a minute.
        self.slow_rounds = max(rounds // 3, 1)

    def node(self, cards: int, cpus: int = 2, **options: Any) -> Node:
        return Node([self.card] * cards, "none", cpus=cpus,
                    distro=self.distro, memory_mib=MEMORY_MIB,
                    extra_modules=build_modules(KERNEL_BENCH, self.distro),
                    **options)

    @cached_property
    def _shared(self) -> tuple[Rig, Pair[Cost]]:
        return self.enter_context(side_by_side(self.node(2), latency=True))

    @property
    def pair(self) -> Rig:
        return self._shared[0]

    @property
    def probes(self) -> Pair[Cost]:
        return self._shared[1]
