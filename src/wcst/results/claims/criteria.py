"""The fixed criteria: a 95% t interval over seeds or repeats, against what a claim allows."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from wcst.experiments.controls import joined
from wcst.experiments.statistics import t_interval

HOLDS, FAILS, UNDECIDED, NOT_RUN = "holds", "fails", "undecided", "not run"
_ROUNDING = 1e-9
_MOST_RUNS = 100


@dataclass(frozen=True)
class Scale:
    """How a quantity is compared."""

    margin: float
    """The least difference that matters."""
    widest: float = math.inf
    """No difference can be larger."""
    is_logarithmic: bool = False
    """Differences are those of logarithms, and are shown as ratios."""
    least_spread: float = 0
    """Values that come in steps can agree exactly by luck. Their rounding has this standard deviation."""


ACCURACY = Scale(margin=0.02, widest=1)
SIZE = Scale(margin=math.log(1.1), is_logarithmic=True)
DOUBLINGS = Scale(margin=0.5, least_spread=math.sqrt(1 / 12))


@dataclass(frozen=True, kw_only=True)
class Check(ABC):
    """One part of a claim, with a value for each seed or repeat that has passed its controls."""

    name: str
    values: Sequence[float]
    left_out: int = 0
    obstacle: str = ""
    """Why no interval could settle it, such as a control that too many runs failed."""

    @property
    @abstractmethod
    def claimed(self) -> str:
        """What the claim allows, in signs."""

    @abstractmethod
    def _interval(self, runs: int | None = None) -> tuple[float, float]:
        """Within the range that the quantity can have."""

    @abstractmethod
    def _side(self, start: float, end: float) -> str:
        """The verdict that an interval gives."""

    @cached_property
    def interval(self) -> tuple[float, float]:
        return self._interval()

    @property
    def shown(self) -> tuple[float, float, float]:
        """The mean and its interval, as a reader is given them."""
        return sum(self.values) / len(self.values), *self.interval

    @property
    def verdict(self) -> str:
        return UNDECIDED if self.obstacle else self._side(*self.interval)

    @cached_property
    def runs_needed(self) -> int | None:
        """How many seeds or repeats would decide it, if the mean and the spread stayed as they are."""
        if self.obstacle or self.verdict != UNDECIDED:
            return None
        counts = range(len(self.values) + 1, _MOST_RUNS + 1)
        return next((runs for runs in counts if self._side(*self._interval(runs)) != UNDECIDED), None)

    @property
    def outlook(self) -> str:
        """For an undecided check, what it would take."""
        if self.verdict != UNDECIDED:
            return ""
        if self.obstacle:
            return f"no number of runs decides it while {self.obstacle}"
        if len(self.values) < 2:
            return "it takes two or more seeds or repeats to measure the spread"
        if math.isnan(self.interval[0]):
            return "a value is missing or infinite, so there is no interval"
        if self.runs_needed:
            return f"about {self.runs_needed} seeds or repeats would decide it at this spread"
        return f"even {_MOST_RUNS} seeds or repeats would not decide it at this spread"

    def __str__(self) -> str:
        mean, start, end = self.shown
        about = [
            "no interval" if math.isnan(start) else f"{start:.3g} to {end:.3g}",
            f"claimed {self.claimed}",
        ]
        if self.left_out:
            about.append(f"{self.left_out} left out")
        verdict = ": ".join(filter(None, [self.verdict, self.outlook]))
        return f"{self.name} = {mean:.3g} ({'; '.join(about)}), {verdict}"


@dataclass(frozen=True, kw_only=True)
class Bound(Check):
    """The claim that a quantity lies between `low` and `high`."""

    low: float = -math.inf
    high: float = math.inf
    strict: bool = False
    """The ends do not belong to it. An interval that just touches one is on neither side."""
    possible: tuple[float, float] = (0, 1)

    @property
    def claimed(self) -> str:
        if self.low == self.high:
            return f"= {self.low:g}"
        above, below = (">", "<") if self.strict else ("≥", "≤")
        ends = ((above, self.low), (below, self.high))
        return " and ".join(f"{sign} {end:.3g}" for sign, end in ends if math.isfinite(end))

    def _interval(self, runs: int | None = None) -> tuple[float, float]:
        return _within(t_interval(self.values, runs), *self.possible)

    def _side(self, start: float, end: float) -> str:
        slack = 0 if self.strict else _ROUNDING  # Such ends as −0.8 and 0.95 are reached exactly.
        if start > self.low - slack and end < self.high + slack:
            return HOLDS
        return FAILS if end < self.low - slack or start > self.high + slack else UNDECIDED


@dataclass(frozen=True, kw_only=True)
class Comparison(Check):
    """The claim that A > B. Its values are A − B, on its scale."""

    scale: Scale = ACCURACY
    understated: bool = False
    """Some A is only known to be "more than" its value, so the claim cannot be shown to fail."""
    overstated: bool = False
    """Some B is, so it cannot be shown to hold."""

    @property
    def claimed(self) -> str:
        if self.scale.is_logarithmic:
            return f"> 1, margin {math.exp(self.scale.margin):.3g}"
        return f"> 0, margin {self.scale.margin:.3g}"

    @property
    def shown(self) -> tuple[float, float, float]:
        mean, start, end = super().shown
        return (
            (math.exp(mean), math.exp(start), math.exp(end))
            if self.scale.is_logarithmic
            else (mean, start, end)
        )

    @property
    def outlook(self) -> str:
        if self.verdict == FAILS:
            return "reversed" if self.interval[1] < 0 else "no difference"
        is_bounded = self.understated or self.overstated
        if self.verdict == UNDECIDED and is_bounded and not self.obstacle and not self.runs_needed:
            return 'a value is only "more than", so it takes a wider range to decide it'
        return super().outlook

    def _interval(self, runs: int | None = None) -> tuple[float, float]:
        return _within(
            t_interval(self.values, runs, self.scale.least_spread), -self.scale.widest, self.scale.widest
        )

    def _side(self, start: float, end: float) -> str:
        if end < self.scale.margin:
            return UNDECIDED if self.understated else FAILS
        return HOLDS if start > 0 and not self.overstated else UNDECIDED


def _within(interval: tuple[float, float], least: float, most: float) -> tuple[float, float]:
    start, end = interval
    return interval if math.isnan(start) else (max(start, least), min(end, most))


def case_verdict(checks: Sequence[Check]) -> tuple[str, str]:
    """The verdict for one data set and architecture, and what kept it open."""
    verdict = overall([check.verdict for check in checks])
    if verdict != UNDECIDED:
        return verdict, ""
    reasons = [check.obstacle for check in checks]
    if any(len(check.values) < 2 for check in checks):
        reasons.append("one seed or repeat")
    return verdict, joined(reasons) or "an interval is on neither side"


def overall(verdicts: Sequence[str]) -> str:
    """One failure sinks a claim. One that was only partly run cannot hold."""
    if FAILS in verdicts:
        return FAILS
    return verdicts[0] if len(set(verdicts)) == 1 else UNDECIDED
