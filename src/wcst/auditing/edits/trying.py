"""Trying all the edits on one model."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.edits.causes import PASSES_FOR_A_SLICE, cause_of
from wcst.auditing.edits.examiner import Examiner
from wcst.auditing.edits.kinds import Edit, Transplant
from wcst.auditing.edits.pairs import make_pools
from wcst.auditing.edits.search import Found, Measured, search
from wcst.auditing.edits.table import EDIT_COLUMNS, counting
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.outcome import Outcome
from wcst.auditing.settings import MOST_PASSES, PASSES_FOR_TWO_CLASSES
from wcst.auditing.slices import Slice

_MOST_FINDINGS = 14
_EXPLAINED_SLICES, _SLICES_PROVIDED_FOR = 4, 2
_SHOWN_PAIRS = 6
_TOO_FEW = "too few held-out pictures that the model gets right"
_TOO_MANY = f"beyond the limit of {MOST_PASSES:,} forward passes"


def most_passes(outcomes: Sequence[Outcome]) -> int:
    is_two_way = len(outcomes[0].labels.names) == 2
    return min(PASSES_FOR_TWO_CLASSES * len(outcomes), MOST_PASSES) if is_two_way else MOST_PASSES


def try_edits(
    classifier: Classifier,
    gallery: Gallery,
    outcomes: Sequence[Outcome],
    slices: Sequence[list[Slice]],
    kinds: list[Edit],
    threshold: float | None = None,
) -> list[dict[str, pd.DataFrame]]:
    """For each outcome, `edits`, `edit_map`, `edit_thumbnails`, `untried` and `slice_causes`."""
    left = MOST_PASSES
    made = []
    for place, (outcome, own_slices) in enumerate(zip(outcomes, slices, strict=True)):
        finding = outcome.finding if classifier.findings else None
        examiner = Examiner(classifier, gallery, outcome.row_units, threshold, finding)
        passes = 0
        if place < _MOST_FINDINGS:
            passes = left // (min(len(outcomes), _MOST_FINDINGS) - place)
        passes = min(passes, most_passes([outcome]))
        made.append(_of_outcome(examiner, outcome, own_slices, kinds, passes))
        left -= examiner.passes
    return made


def _of_outcome(
    examiner: Examiner, outcome: Outcome, slices: list[Slice], kinds: list[Edit], passes: int
) -> dict[str, pd.DataFrame]:
    labels, names = outcome.labels.codes, outcome.labels.names
    screening, fresh = make_pools(labels, outcome.unseen & ~outcome.wrong, outcome.trained, examiner.units)
    spare = PASSES_FOR_A_SLICE * min(len(slices), _SLICES_PROVIDED_FOR)
    found = search(examiner, screening, fresh, kinds, passes, spare) if passes else Found()
    edits = edit_table(found, names)
    leading = next(iter(counting(edits)["edit"]), None)
    causes = [
        (names[each.label], cause_of(each, outcome, found.measured, leading, examiner, passes))
        for each in slices[:_EXPLAINED_SLICES]
    ]
    can_be_tried = screening.edited if len(screening.edited) > 1 else {}
    occurring = np.unique(labels[labels >= 0]).tolist() if kinds else []
    untried = [
        (names[label], _TOO_MANY if label in can_be_tried else _TOO_FEW)
        for label in occurring
        if label not in found.tried
    ]
    return {
        "edits": edits,
        "edit_map": _edit_map(found),
        "edit_thumbnails": _thumbnails(found, edits, names, examiner.gallery),
        "untried": pd.DataFrame(untried, columns=["class", "reason"]),
        "slice_causes": pd.DataFrame(causes, columns=["class", "cause"]),
    }


def edit_table(found: Found, names: list[str]) -> pd.DataFrame:
    """A row for each kind of edit, the strongest first. Of equals, one with a region comes first."""
    ranked = sorted(found.measured, key=lambda each: (-each.flips.flips, not each.edit.box, not each.counts))
    table = pd.DataFrame([_row(each, names) for each in ranked], columns=EDIT_COLUMNS)
    return table.astype({"counts": bool})


def _row(measured: Measured, names: list[str]) -> dict[str, Any]:
    edit = measured.edit
    return {
        "edit": edit.name,
        **measured.flips._asdict(),
        "counts": measured.counts,
        "box": json.dumps([round(edge, 4) for edge in edit.box]) if edit.box else None,
        "border": round(edit.border, 4) if edit.border else None,
        "toward": names[measured.toward],
        "source": None if measured.source is None else names[measured.source],
    }


def _edit_map(found: Found) -> pd.DataFrame:
    """Each window's rough flips: toward the strongest window's class or, of two classes, toward either."""
    columns = ["left", "top", "right", "bottom", "flips"]
    strongest = next((each for each in found.measured if each.edit.box), None)
    if strongest is None:
        return pd.DataFrame(columns=columns)
    windows = found.screened[found.screened["kind"] == "window"]
    if len(found.tried) > 2:
        windows = windows[windows["toward"] == strongest.toward]
    flips = windows.groupby(windows["edit"].map(lambda edit: edit.box), sort=False)["flips"].mean()
    return pd.DataFrame([(*box, value) for box, value in flips.items()], columns=columns)


def _thumbnails(found: Found, edits: pd.DataFrame, names: list[str], gallery: Gallery) -> pd.DataFrame:
    """A few pictures whose answer the leading edit flips, `before` and `after`, as base64 JPEG."""
    rows = []
    for leading in counting(edits).head(1).itertuples():
        measured = next(each for each in found.measured if each.edit.name == leading.edit)
        flipped = measured.pairs[measured.pairs["with_donor"]].drop_duplicates("row").head(_SHOWN_PAIRS)
        for pair in flipped.itertuples():
            picture = gallery(pair.row)
            donor = gallery(pair.donor) if isinstance(measured.edit, Transplant) else None
            edited = measured.edit.apply(picture, donor, seed=pair.row)
            before, after = (each.thumbnail(padded=False) for each in (picture, edited))
            rows.append((leading.edit, leading.box, names[pair.said], leading.toward, before, after))
    return pd.DataFrame(rows, columns=["edit", "box", "class", "toward", "before", "after"])
