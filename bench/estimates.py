"""Taking turns, and what may be concluded from the runs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import TypeVar

Value = TypeVar("Value")
CONFIDENCE = 0.95


def in_turns(rounds: int, *contenders: Callable[[], Value]) -> list[list[Value]]:
    """Each contender's values, by round. Every other round runs backwards, which cancels drift."""
    values: list[list[Value]] = [[] for _ in contenders]
    turns = list(zip(contenders, values))
    for _ in range(rounds):
        for contender, its_values in turns:
            its_values.append(contender())
        turns.reverse()
    return values


def medians_in_turns(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    return [median(values) for values in in_turns(rounds, *contenders)]


@dataclass(frozen=True)
class Estimate:
    median: float
    # None if there are too few values for CONFIDENCE.
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        bounds = " ({:+.1f} to {:+.1f})".format(*self.interval) if self.interval else ""
        return f"{self.median:+.1f}{bounds}"


def estimate_median(values: Sequence[float]) -> Estimate:
    """The sign test's interval, which assumes nothing about the distribution.

    The true median lies below the value of rank r (from 0) only if at most r values fall below
    it, which is as likely as r heads or fewer from that many fair coins.
    """
    ordered = sorted(values)
    interval = None
    tail = 0.0
    for rank, value in enumerate(ordered):
        tail += math.comb(len(ordered), rank) / 2 ** len(ordered)
        if 2 * tail > 1 - CONFIDENCE:
            break
        interval = (value, ordered[-1 - rank])
    return Estimate(median(ordered), interval)


def paired_percent(times: Sequence[float], others: Sequence[float],
                   baselines: Sequence[float]) -> Estimate:
    """By how much a time exceeds the other of its round, in percent of that round's baseline."""
    rounds = zip(times, others, baselines, strict=True)
    return estimate_median([100 * (time - other) / baseline for time, other, baseline in rounds])
