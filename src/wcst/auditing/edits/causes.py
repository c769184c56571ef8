"""Which edit explains a slice: one that turns its mistakes into right answers, or the reverse."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wcst.auditing.edits.degradations import Degradation
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner, Measured
from wcst.auditing.edits.kinds import Own
from wcst.auditing.edits.transplants import Roaming
from wcst.auditing.outcome import Outcome
from wcst.auditing.predictions.intervals import critical_value, wilson
from wcst.auditing.settings import FLIPS_THAT_COUNT
from wcst.auditing.slices import Slice

_PAIRS, _SCREENED_PAIRS, _FEWEST = 24, 6, 8
PASSES_FOR_A_SLICE = 7 * _PAIRS
"""What to keep for one slice: three edits with their controls, and a degradation."""
_MENDED = 0.5
"""The share of mistakes that must surely go. It is high, since nearly any change tips a few."""


class _Cause(NamedTuple):
    flips: float
    words: str


def cause_of(
    found: Slice,
    outcome: Outcome,
    measured: list[Measured],
    leading: str | None,
    examiner: Examiner,
    limit: int,
) -> str:
    """In words, or nothing. It stops before the examiner's passes exceed `limit`.

    The `leading` edit of the whole model is tried first, and is the cause if it explains the slice.
    """
    inside, opposite = found.ranked[: found.rows], found.ranked[found.rows :][::-1]
    mistaken = inside[outcome.wrong[inside]][:_PAIRS]
    right = opposite[~outcome.wrong[opposite]][:_PAIRS]
    if min(len(mistaken), len(right)) < _FEWEST:
        return ""
    pairs = pd.DataFrame(
        {
            "row": mistaken,
            "said": outcome.predicted.codes[mistaken],
            "donor": np.resize(right, len(mistaken)),
            "toward": found.label,
            "control": np.roll(mistaken, 1),
        }
    )
    causes = []
    for each in sorted(measured, key=lambda each: each.edit.name != leading):
        if examiner.passes + 2 * _PAIRS > limit or isinstance(each.edit, Own | Roaming):
            continue
        if isinstance(each.edit, Degradation):
            cause = _by_a_degradation(each.edit, mistaken, right, found.label, examiner)
        elif each.edit.box and not each.counts:
            window = _best_window(pairs.head(_SCREENED_PAIRS), each.edit, examiner, limit - 2 * _PAIRS)
            cause = _by_a_part(window, pairs, examiner)
        else:
            cause = _by_a_part(each.edit, pairs, examiner)
        if cause and each.edit.name == leading:
            return cause.words
        if cause:
            causes.append(cause)
    return max(causes).words if causes else ""


def _by_a_part(edit: Edit, pairs: pd.DataFrame, examiner: Examiner) -> _Cause | None:
    followed = examiner.followed(pairs, edit)
    flips = examiner.flips(followed)
    if flips.low <= _MENDED:
        return None
    words = (
        f"a difference in {edit.finds}: with that taken from the rest of "
        f"its class, {followed['with_donor'].mean():.0%} of its mistakes go"
    )
    # Of two that both explain it, a window says more than a frame that holds it.
    return _Cause(flips.flips + (0.1 if edit.box else 0), words)


def _best_window(pairs: pd.DataFrame, window: Edit, examiner: Examiner, limit: int) -> Edit:
    places = window.places()
    if examiner.passes + len(places) * len(pairs) > limit:
        return window
    with examiner.screening():
        return places[int(examiner.replies(pairs, places).margin.mean(0).argmax())]


def _by_a_degradation(
    edit: Degradation, mistaken: np.ndarray, right: np.ndarray, label: int, examiner: Examiner
) -> _Cause | None:
    """The side that has less of a degradation is given it, and should then be answered as the other is."""
    name, degraded = edit.name, edit.degraded
    if edit.is_more_in(map(examiner.gallery, mistaken), map(examiner.gallery, right)):
        rows, needed = right, FLIPS_THAT_COUNT
        changed = examiner.answers(rows, edit) != label
        words = f"more {name}: {changed.mean():.0%} of the rest of its class go wrong when made {degraded}"
    elif edit.is_more_in(map(examiner.gallery, right), map(examiner.gallery, mistaken)):
        rows, needed = mistaken, _MENDED
        changed = examiner.answers(rows, edit) == label
        words = f"less {name}: {changed.mean():.0%} of its mistakes go when its images are made {degraded}"
    else:
        return None
    low, _ = wilson(changed.mean(keepdims=True), np.array([examiner.worth(rows)]), critical_value())
    return _Cause(changed.mean(), words) if low[0] > needed else None
