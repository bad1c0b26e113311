"""A goal, and how far a figure is from it."""

import math
from dataclasses import dataclass


def number(value: float) -> str:
    """Three significant digits or a whole number, and never an exponent."""
    if isinstance(value, int) or value == 0:
        return f"{value:,.0f}"
    magnitude = math.floor(math.log10(abs(float(f"{value:.3g}"))))
    return f"{value:,.{max(0, 2 - magnitude)}f}"


@dataclass(frozen=True)
class Goal:
    limit: float
    is_ceiling: bool
    unit: str = ""
    # Set where the distance from the limit is a difference, in this unit, and not a factor.
    distance_unit: str = ""

    def __str__(self) -> str:
        if self.is_ceiling and self.limit == 0:
            return "none"
        return f"at {'most' if self.is_ceiling else 'least'} {self.limit:,g}{self.unit}"

    def is_met_by(self, value: float) -> bool:
        return value <= self.limit if self.is_ceiling else value >= self.limit

    def verdict(self, value: float) -> str:
        word = "met" if self.is_met_by(value) else "MISSED"
        low, high = sorted((value, self.limit))
        if low == high:
            return word
        if self.distance_unit:
            return f"{word} by {number(high - low)} {self.distance_unit}"
        if low <= 0:
            return word
        # A narrow miss must not read "by 1.00×".
        decimals = max(2, -math.floor(math.log10(high / low - 1)))
        factor = f"{high / low:.{decimals}f}" if high / low < 10 else number(high / low)
        return f"{word} by {factor}×"


def at_most(limit: float, unit: str = "", by: str = "") -> Goal:
    return Goal(limit, True, unit, by)


def at_least(limit: float, unit: str = "", by: str = "") -> Goal:
    return Goal(limit, False, unit, by)


@dataclass(frozen=True)
class Check:
    goal: Goal
    value: float
    interval: tuple[float, float] | None = None

    @property
    def is_missed(self) -> bool:
        return not self.goal.is_met_by(self.value)

    def __str__(self) -> str:
        sides = {self.goal.is_met_by(end) for end in self.interval or ()}
        return self.goal.verdict(self.value) + (", within the noise" if len(sides) == 2 else "")
