# SPDX-License-Identifier: GPL-2.0
"""The row about each object's making and end.

It counts the instructions of the whole kernel, whose own chores add a few
hundredths at random.
"""
from collections.abc import Iterator
from typing import NamedTuple

from . import instructions
from .figures import Figure, times
from .rig import Rig
from .session import Pair, Session, interleave, side_by_side, values

AS_STOCK = times("<=", 1)
MIB = 1 << 20


class Kind(NamedTuple):
    title: str
    subject: str
    calls: int = 256
    size: int = 4096
    family: str | None = None


KINDS = [
    Kind("Device", "context", 64), Kind("PD", "pd"), Kind("XRCD", "xrcd"),
    Kind("CQ", "cq"), Kind("SRQ", "srq"), Kind("QP", "qp"),
    Kind("Connection", "connection"), Kind("Window", "window"),
    Kind("Region of 4 KiB", "region"),
    Kind("Region of 300 KiB", "region", 64, 300 << 10),
    Kind("Region of 48 MiB", "region", 2, 48 * MIB),
    Kind("DC initiator", "dci", family="mlx5"),
    Kind("DC target", "dct", family="mlx5"),
    Kind("DEVX memory of 4 KiB", "umem", family="mlx5"),
    Kind("DEVX memory of 48 MiB", "umem", 2, 48 * MIB, "mlx5"),
    Kind("DEVX CQ", "devx-cq", family="mlx5"),
    Kind("DEVX key", "devx-key", family="mlx5"),
]


class Spent(NamedTuple):
    commands: float
    instructions: float


class Counter:
    def __init__(self, rig: Rig):
        self.rig = rig
        self.meter = instructions.Meter(rig.guest, r"\w+")

    def _spent(self, work: str, kind: Kind, card: int, count: int) -> Spent:
        with self.meter.whole_kernel() as spent:
            cost = self.rig.work(work, kind.subject, card, count,
                                 size=kind.size)
        return Spent(cost.counters["commands"], spent.total())

    def _life(self, kind: Kind, card: int, count: int) -> Pair[Spent]:
        return (self._spent("create", kind, card, count),
                self._spent("destroy", kind, card, count))

    def each(self, kind: Kind, card: int) -> list[Spent]:
        """Making one and its end, less what a request for one more takes."""
        self._life(kind, card, kind.calls + 1)
        self.rig.settle(card, 0.3)
        few, many = (self._life(kind, card, count)
                     for count in (1, kind.calls + 1))
        return [Spent(*((b - a) / kind.calls for a, b in zip(less, more)))
                for less, more in zip(few, many)]


def _figures(key: str, title: str,
             costs: list[Pair[Spent]]) -> Iterator[Figure]:
    for unit in Spent._fields:
        yield Figure(f"{key}.{unit}", title, unit,
                     values(costs, lambda spent: getattr(spent, unit)),
                     AS_STOCK)


def each(session: Session) -> Iterator[Figure]:
    node = instructions.counted(session.node(2, 1, instruction_clock=True),
                                kernel=True)
    with side_by_side(node) as (pair, _):
        counter = Counter(pair)
        for kind in KINDS:
            if kind.family not in (None, pair.family):
                continue
            rounds = interleave(session.rounds,
                                lambda card: counter.each(kind, card))
            for step, work in enumerate(("make", "destroy")):
                yield from _figures(f"each.{kind.subject}.{kind.size}.{work}",
                                    f"{kind.title}, {work}",
                                    [(ours[step], stock[step])
                                     for ours, stock in rounds])
