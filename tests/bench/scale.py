# SPDX-License-Identifier: GPL-2.0
"""Whether an object costs as much among 100,000 as among 10,000."""
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import memory
from .figures import Figure, times
from .rig import OURS, Rig, rig
from .session import Session

FEW, MANY = 10_000, 100_000
REPLACED = 300
# Anything that grew in step with the number of objects would show as 10.
FLAT = times("<=", 1.25)
# By family: the least that makes the card hold an object.
KINDS = {"QP": {"mlx4": "initialised-qp", "mlx5": "qp"},
         "MR": {"mlx4": "region", "mlx5": "region"}}


@dataclass
class Level:
    """The cost of one object, in the guest and in the emulator."""
    guest_us: list[float]
    emulator_us: list[float]
    guest_bytes: list[float]
    emulator_bytes: list[float]


def _emulator_cpu_us(guest: Rig) -> float:
    statistics = Path(f"/proc/{guest.emulator.pid}/schedstat").read_text()
    return int(statistics.split()[0]) / 1e3


def _levels(guest: Rig, kind: str, rounds: int) -> Iterator[Level]:
    guest.work("cycle", kind, 0)
    empty = memory.host_bytes(guest), memory.emulator_bytes(guest)
    for live, added in (FEW, FEW), (MANY, MANY - FEW):
        guest.work("create", kind, 0, added, threads=4)
        level = Level([], [], [(memory.host_bytes(guest) - empty[0]) / live],
                      [(memory.emulator_bytes(guest) - empty[1]) / live])
        for _ in range(rounds):
            before = _emulator_cpu_us(guest)
            cost = guest.work("replace", kind, 0, REPLACED)
            level.guest_us.append(1e6 * cost.seconds / REPLACED)
            level.emulator_us.append(
                (_emulator_cpu_us(guest) - before) / REPLACED)
        yield level


def scale(session: Session) -> Iterator[Figure]:
    for name, kinds in KINDS.items():
        with rig(session.node(1), [OURS]) as guest:
            guest.bind(0, OURS)
            few, many = _levels(guest, kinds[guest.family], session.rounds)
        for key, what, unit in (
                ("guest_us", "replacing it", "us"),
                ("guest_bytes", "kernel memory", "bytes"),
                ("emulator_us", "emulator's CPU", "us"),
                ("emulator_bytes", "emulator's memory", "bytes")):
            yield Figure(
                f"scale.{name.lower()}.{key}",
                f"One {name} of {MANY:,}: {what}", unit,
                [*zip(getattr(many, key), getattr(few, key))], FLAT,
                against=f"{FEW:,}")
