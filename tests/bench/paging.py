# SPDX-License-Identifier: GPL-2.0
"""The rows about on-demand paging and protected I/O, which mlx5 alone has."""
import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, NamedTuple

from lib.guest.modules import build_modules

from . import instructions
from .figures import Figure, times
from .rig import Rig
from .session import Pair, Session, interleave, side_by_side, values

# A size's name, the kind of its pages, its bytes, and how many make a round.
SIZES = [("4KiB", "small", 1 << 12, 256), ("1GiB", "small", 1 << 30, 1),
         ("1GiB-huge", "huge", 1 << 30, 1)]
# Stock leaves part of the job to the RDMA core, so that counts for both.
MODULES = r"connectx_\w+|mlx5_\w+|ib_core|ib_uverbs\w*"
KERNEL_TOUR = "tests/guest/kernel_tour"
AS_STOCK, HALF = times("<=", 1), times("<=", 0.5)


class Spent(NamedTuple):
    commands: float
    requests: float
    in_modules: float
    in_kernel: float


MEASURES = [("commands", "", "commands", AS_STOCK),
            ("requests", "", "work requests", AS_STOCK),
            ("in_modules", ", in the modules", "instructions", HALF),
            ("in_kernel", ", in the kernel", "instructions", AS_STOCK)]


def _requests(fields: IO[str], card: int, *names: str) -> int:
    """The WQEs of those names that the card has run since the last call."""
    return sum(record["card"] == card and record["name"].endswith(names)
               for record in map(json.loads, fields))


class Paging:
    def __init__(self, rig: Rig, fields: IO[str]):
        self.rig, self.fields = rig, fields
        self.meter = instructions.Meter(rig.guest, MODULES)

    def _spent(self, work: str, pages: str, card: int, count: int,
               size: int) -> Spent:
        self.fields.read()
        with self.meter.whole_kernel() as spent:
            cost = self.rig.work(work, pages, card, count, size=size)
        return Spent(cost.counters["commands"],
                     _requests(self.fields, card, "/UMR"),
                     spent.total() - spent["kernel"], spent.total())

    def _each(self, work: str, pages: str, card: int, count: int,
              size: int) -> Spent:
        """Less what a request for nothing takes."""
        nothing, some = (self._spent(work, pages, card, pieces, size)
                         for pieces in (0, count))
        return Spent(*((a - b) / count for a, b in zip(some, nothing)))

    def round(self, pages: str, card: int, count: int,
              size: int) -> dict[str, Spent]:
        spent = {}
        for work in "fault", "prefetch":
            self.rig.work("page", pages, card, count, size=size)
            self.rig.settle(card)
            for step in work, "invalidate":
                spent[step] = self._each(step, pages, card, count, size)
            self.rig.work("unpage", pages, card)
        return spent


def paging(session: Session) -> Iterator[Figure]:
    node = session.node(2, 1, instruction_clock=True)
    with tempfile.NamedTemporaryFile("r") as fields, side_by_side(
            instructions.counted(node, kernel=True),
            fields=fields.name) as (pair, _):
        if pair.family != "mlx5":
            return
        bench = Paging(pair, fields)
        interleave(1, lambda card: bench.round("small", card, 1, 1 << 12))
        for name, pages, size, count in SIZES:
            rounds = interleave(session.slow_rounds, lambda card: bench.round(
                pages, card, count, size))
            for work in rounds[0][0]:
                for key, where, unit, target in MEASURES:
                    yield Figure(
                        f"paging.{work}.{name}.{key}",
                        f"{work.capitalize()} {name}{where}", unit,
                        values(rounds, lambda one: getattr(one[work], key)),
                        target)


def _protected_io(rig: Rig, fields: IO[str], card: int,
                  way: str) -> Pair[float]:
    """Returns the instructions and the work requests that set a key up."""
    fields.read()
    spent = rig.guest.run(
        f"modprobe kernel_tour step=rc-{way}-signatures "
        f"device={rig.device(card)} && "
        "cat /sys/module/kernel_tour/parameters/nanoseconds && "
        "rmmod kernel_tour").stdout
    names = [record["name"] for record in map(json.loads, fields)
             if record["card"] == card and "rc/" in record["name"]]
    transfers = sum(name.endswith("/SEND") for name in names)
    # Each transfer also has its send and its invalidation.
    return int(spent), sum(
        name.endswith(("/UMR", "/SET_PSV")) for name in names) / transfers - 1


def signatures(session: Session) -> Iterator[Figure]:
    node = replace(session.node(2, 1, instruction_clock=True),
                   extra_modules=build_modules(KERNEL_TOUR, session.distro))
    with tempfile.NamedTemporaryFile("r") as fields, \
            side_by_side(node, fields=fields.name) as (pair, _):
        for way in ("insert", "pass") if pair.family == "mlx5" else ():
            costs = interleave(
                1, lambda card: _protected_io(pair, fields, card, way))
            title = f"Protected I/O, {way}"
            yield Figure(f"signatures.{way}.instructions", title,
                         "instructions", values(costs, lambda one: one[0]),
                         HALF)
            yield Figure(f"signatures.{way}.requests", title, "work requests",
                         values(costs, lambda one: one[1]), AS_STOCK)
