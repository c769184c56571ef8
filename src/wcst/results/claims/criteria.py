"""The fixed criteria: a 95% t interval over seeds or repeats, against the range that a claim allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from wcst.experiments.controls import joined
from wcst.experiments.statistics import t_interval

HOLDS, FAILS, UNDECIDED, NOT_RUN = "holds", "fails", "undecided", "not run"
_ROUNDING = 1e-9
_MOST_RUNS = 100
_ONE_RUN = "one seed or repeat"


@dataclass(frozen=True)
class Check:
    """One quantity or paired difference, with a value for each seed or repeat."""

    name: str
    values: Sequence[float]
    low: float = -math.inf
    high: float = math.inf
    strict: bool = False
    """The range leaves out its ends. An interval that just touches one is on neither side."""
    can_fail: bool = True
    obstacle: str = ""
    """Why no interval could settle the claim, such as a control that failed."""

    @cached_property
    def interval(self) -> tuple[float, float]:
        return t_interval(self.values)

    @property
    def mean(self) -> float:
        return sum(self.values) / len(self.values)

    @property
    def verdict(self) -> str:
        return UNDECIDED if self.obstacle else self._side(*self.interval)

    def _side(self, start: float, end: float) -> str:
        # Only a range with its ends needs slack: −0.8 and 0.95 are reached exactly.
        slack = 0 if self.strict else _ROUNDING
        if start > self.low - slack and end < self.high + slack:
            return HOLDS
        return FAILS if self.can_fail and (end < self.low - slack or start > self.high + slack) else UNDECIDED

    @cached_property
    def runs_needed(self) -> int | None:
        """How many seeds or repeats would decide it, if the mean and the spread stayed as they are."""
        if self.obstacle or self.verdict != UNDECIDED:
            return None
        counts = range(len(self.values) + 1, _MOST_RUNS + 1)
        return next(
            (runs for runs in counts if self._side(*t_interval(self.values, runs)) != UNDECIDED), None
        )

    @property
    def outlook(self) -> str:
        """For an undecided check, what it would take."""
        start, end = self.interval
        if self.verdict != UNDECIDED:
            return ""
        if self.obstacle:
            return f"no number of runs decides it while {self.obstacle}"
        if len(self.values) < 2:
            return "it takes two or more seeds or repeats to measure the spread"
        if math.isnan(start):
            return "a value is missing or infinite, so there is no interval"
        if self.runs_needed:
            return f"about {self.runs_needed} seeds or repeats would decide it at this spread"
        if not self.can_fail and not self.low <= self.mean <= self.high:
            return "it can fail only once the order that it is compared with is established"
        bound = min(self.low, self.high, key=lambda limit: abs(limit - self.mean))
        margin = f"{max(abs(start - bound), abs(end - bound)):.3g}"
        if self.strict and bound == 0:
            return f"the two are equal within {margin}"
        return f"it equals {bound:.3g} within {margin}"

    @property
    def claimed(self) -> str:
        above, below = (">", "<") if self.strict else ("≥", "≤")
        ends = [
            f"{sign} {end:.3g}" for sign, end in ((above, self.low), (below, self.high)) if math.isfinite(end)
        ]
        return f"= {self.low:g}" if self.low == self.high else " and ".join(ends)

    def __str__(self) -> str:
        start, end = self.interval
        interval = "no interval" if math.isnan(start) else f"{start:.3g} to {end:.3g}"
        verdict = ": ".join(filter(None, [self.verdict, self.outlook]))
        return f"{self.name} = {self.mean:.3g} ({interval}; claimed {self.claimed}), {verdict}"


def case_verdict(checks: Sequence[Check]) -> tuple[str, str]:
    """The verdict for one data set and architecture, and what kept it open."""
    if obstacles := joined([*(check.obstacle for check in checks), _ONE_RUN * (len(checks[0].values) < 2)]):
        return UNDECIDED, obstacles
    verdict = overall([check.verdict for check in checks])
    return verdict, "an interval is on neither side" if verdict == UNDECIDED else ""


def overall(verdicts: Sequence[str]) -> str:
    """One failure sinks a claim. One that was only partly run cannot hold."""
    if FAILS in verdicts:
        return FAILS
    return verdicts[0] if len(set(verdicts)) == 1 else UNDECIDED
