# SPDX-License-Identifier: GPL-2.0
"""What is measured, and how it is held against a target."""
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median

RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq,
    ">=": operator.ge, ">": operator.gt}


@dataclass(frozen=True)
class Target:
    """A bound on our value or, if `relative`, on ours over the baseline's."""
    relation: str
    bound: float
    relative: bool = False

    def holds(self, ours: float, baseline: float) -> bool:
        # Multiplied out, since a baseline may be zero.
        bound = self.bound * baseline if self.relative else self.bound
        return RELATIONS[self.relation](ours, bound)


def times(relation: str, factor: float) -> Target:
    return Target(relation, factor, relative=True)


@dataclass
class Figure:
    """One measure: a pair of values, ours and the baseline's, for each round.

    `key` names it in JSON, and never changes.
    """
    key: str
    title: str
    unit: str
    rounds: list[tuple[float, float]]
    target: Target | None = None
    against: str = "stock"
    # Firmware commands by name, for each driver.
    commands: dict[str, dict[str, int]] = field(default_factory=dict)

    @property
    def ours(self) -> float:
        return median(ours for ours, _ in self.rounds)

    @property
    def baseline(self) -> float:
        return median(baseline for _, baseline in self.rounds)

    @property
    def ratios(self) -> list[float]:
        """Taken round by round, so that a slow spell slows both sides."""
        return [ours / baseline for ours, baseline in self.rounds
                if baseline > 0]

    @property
    def rounds_met(self) -> int:
        return sum(self.target.holds(*values)
                   for values in self.rounds) if self.target else 0

    @property
    def met(self) -> bool | None:
        """A target is met if it holds in more than half of the rounds."""
        return 2 * self.rounds_met > len(self.rounds) if self.target else None
