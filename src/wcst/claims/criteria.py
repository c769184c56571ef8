"""The fixed criteria: a 95% t interval over seeds or repeats, against the range that a claim allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

HOLDS, FAILS, UNDECIDED, NOT_RUN = "holds", "fails", "undecided", "not run"
_ROUNDING = 1e-9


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
    """Why no interval could settle the claim."""

    @cached_property
    def interval(self) -> tuple[float, float]:
        values = np.asarray(self.values, float)
        if len(values) < 2 or not np.isfinite(values).all():
            return math.nan, math.nan
        half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
        return values.mean() - half, values.mean() + half

    @property
    def verdict(self) -> str:
        start, end = self.interval
        # Only a range with its ends needs slack: −0.8 and 0.95 are reached exactly.
        slack = 0 if self.strict else _ROUNDING
        if start > self.low - slack and end < self.high + slack:
            return HOLDS
        return FAILS if self.can_fail and (end < self.low - slack or start > self.high + slack) else UNDECIDED

    def __str__(self) -> str:
        above, below = (">", "<") if self.strict else ("≥", "≤")
        ends = [
            f"{sign} {end:.3g}" for sign, end in ((above, self.low), (below, self.high)) if math.isfinite(end)
        ]
        wanted = f"= {self.low:g}" if self.low == self.high else " and ".join(ends)
        start, end = self.interval
        interval = "no interval" if math.isnan(start) else f"{start:.3g} to {end:.3g}"
        return f"{self.name} = {sum(self.values) / len(self.values):.3g} ({interval}; claimed {wanted})"


def case_verdict(checks: Sequence[Check]) -> tuple[str, str]:
    """The verdict for one data set and architecture, and what kept it open."""
    obstacles = [check.obstacle for check in checks if check.obstacle]
    if len(checks[0].values) < 2:
        obstacles.append("one seed or repeat")
    if obstacles:
        return UNDECIDED, "; ".join(dict.fromkeys(obstacles))
    verdict = overall([check.verdict for check in checks])
    return verdict, "an interval is on neither side" if verdict == UNDECIDED else ""


def overall(verdicts: Sequence[str]) -> str:
    """One failure sinks a claim. One that was only partly run cannot hold."""
    if FAILS in verdicts:
        return FAILS
    return verdicts[0] if len(set(verdicts)) == 1 else UNDECIDED
