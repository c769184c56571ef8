"""Measuring an edit that takes no donor: between two classes, and pooled over all."""

import numpy as np
import pandas as pd

from wcst.auditing.edits.degradations import Degradation
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner, Flips, Measured, difference
from wcst.auditing.edits.pairs import Pool
from wcst.auditing.predictions.intervals import paired_differences, sign_test
from wcst.auditing.settings import FLIPS_THAT_COUNT

_COMPARED_PICTURES = 60
_FALSE_ALARMS = 0.01


def strongest_classes(
    examiner: Examiner, pool: Pool, edit: Edit, tried: list[int], count: int
) -> tuple[int, int]:
    """The class that most goes to another, and that other."""
    rows = np.concatenate([pool.of_class(label, count) for label in tried])
    moves = pd.crosstab(pool.labels[rows], examiner.answers(rows, edit))
    classes = list(pool.edited)
    moves = moves.reindex(index=classes, columns=classes, fill_value=0).to_numpy()
    net = (moves - moves.T).astype(float)
    np.fill_diagonal(net, -np.inf)
    source, toward = np.unravel_index(net.argmax(), net.shape)
    return classes[source], classes[toward]


def between_classes(
    examiner: Examiner, pool: Pool, edit: Edit, source: int, toward: int, count: int
) -> Measured:
    """How much more often the edit sends `source` to `toward` than the reverse."""
    rows, reverse_rows = (
        pool.of_class(label, min(count, len(pool.edited[label]))) for label in (source, toward)
    )
    went = examiner.answers(rows, edit) == toward
    came_back = examiner.answers(reverse_rows, edit) == source
    flips = difference(went, examiner.worth(rows), came_back, examiner.worth(reverse_rows))
    counts = flips.low > FLIPS_THAT_COUNT
    counts = counts and _is_learned(examiner, edit, pool.donors[toward], pool.donors[source])
    pairs = pd.DataFrame({"row": rows, "said": source, "with_donor": went})
    return Measured(edit, toward, flips, counts, pairs, source)


def pooled(examiner: Examiner, held_out: pd.DataFrame, edit: Edit) -> Measured:
    """The accuracy that it costs, and the share of all answers that the class which gains most gets.

    It counts if both are significant, the gain with all classes tested together.
    """
    rows, labels, before = (held_out[name].to_numpy() for name in ("row", "label", "said"))
    after, units = examiner.answers(rows, edit), examiner.units[rows]
    lost = _change(after == labels, before == labels, units)

    moves = pd.DataFrame({"label": [*after, *before], "unit": [*units, *units]})
    by_unit = moves.assign(change=np.repeat([1, -1], len(rows))).groupby(["label", "unit"])["change"].sum()
    gains, losses = (side.groupby("label").sum() for side in (by_unit > 0, by_unit < 0))
    toward = int((gains - losses).idxmax())
    is_significant = pd.Series(sign_test(gains.to_numpy(), losses.to_numpy(), _FALSE_ALARMS), gains.index)

    counts = bool(lost.low > 0 and is_significant[toward])
    counts = counts and _is_learned(examiner, edit, rows[labels == toward], rows[labels != toward])
    pairs = held_out.assign(with_donor=after == toward)[(before == labels) & (labels != toward)]
    gain = _change(before == toward, after == toward, units)
    return Measured(edit, toward, gain, counts, pairs, lost=lost)


def _change(first: np.ndarray, second: np.ndarray, units: np.ndarray) -> Flips:
    """The second share less the first, of the same images."""
    change, low, high = paired_differences(np.zeros(len(first), int), second.astype(int) - first, units)
    return Flips(change.item(), low.item(), high.item(), len(first))


def _is_learned(examiner: Examiner, edit: Edit, gaining: np.ndarray, losing: np.ndarray) -> bool:
    """A model that breaks under a degradation in which the classes do not differ is only brittle."""
    if not isinstance(edit, Degradation):
        return True
    sides = (map(examiner.gallery, rows[:_COMPARED_PICTURES]) for rows in (gaining, losing))
    return len(gaining) > 1 and len(losing) > 1 and edit.is_more_in(*sides)
