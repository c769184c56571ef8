"""All the edits of one model, as tables."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.edits.causes import PASSES_FOR_A_SLICE, cause_of
from wcst.auditing.pictures.edits.examiner import Examiner
from wcst.auditing.pictures.edits.kinds import Edit, OwnEdit
from wcst.auditing.pictures.edits.pairs import make_pools
from wcst.auditing.pictures.edits.search import Found, Measured, search
from wcst.auditing.pictures.gallery import Gallery
from wcst.auditing.pictures.outcome import Outcome
from wcst.auditing.pictures.slices import Slice
from wcst.auditing.predictions.edit_wording import EDIT_COLUMNS, box_of, counting
from wcst.auditing.predictions.sections import joined
from wcst.auditing.settings import EDITS, MOST_PASSES, PASSES_FOR_TWO_CLASSES
from wcst.errors import InputError, suggestion
from wcst.networks.loading.function import users

_MOST_FINDINGS = 14
_EXPLAINED_SLICES, _SLICES_PROVIDED_FOR = 4, 2
_SHOWN_PAIRS = 6
_TOO_FEW = "too few held-out pictures that the model gets right"
_TOO_MANY = f"beyond the limit of {MOST_PASSES:,} forward passes"


def edits_named(given: Sequence[str | OwnEdit]) -> list[Edit]:
    """Each is a built-in edit's name, the user's `module:function`, or such a function itself."""
    edits = []
    for each in dict.fromkeys(given):
        if callable(each):
            edits.append(Edit(getattr(each, "__name__", type(each).__name__), own=each))
        elif ":" in each:
            edits.append(Edit(each, own=users(each)))
        elif each in EDITS:
            edits.append(Edit(each))
        else:
            raise InputError(f"There is no edit {each!r}. {suggestion(each, EDITS)}")
    return edits


def try_edits(
    classifier: Classifier,
    gallery: Gallery,
    outcomes: Sequence[Outcome],
    slices: Sequence[list[Slice]],
    kinds: list[Edit],
    threshold: float | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables `edits`, `edit_map`, `edit_thumbnails`, `untried` and `slice_causes`.

    `slices` are those of each outcome. With several findings, each row names its `finding`.
    """
    is_two_way = len(outcomes[0].labels.names) == 2
    left = MOST_PASSES
    made = {}
    for place, (outcome, own_slices) in enumerate(zip(outcomes, slices, strict=True)):
        finding = outcome.finding if classifier.findings else None
        examiner = Examiner(classifier, gallery, outcome.row_units, threshold, finding)
        passes = 0
        if place < _MOST_FINDINGS:
            passes = left // (min(len(outcomes), _MOST_FINDINGS) - place)
        if is_two_way:
            passes = min(passes, PASSES_FOR_TWO_CLASSES)
        made[outcome.finding] = _of_outcome(examiner, outcome, own_slices, kinds, passes)
        left -= examiner.passes
    return joined(made)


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


def edit_of(row: pd.Series) -> Edit:
    """The edit that a row of the table describes."""
    (kind,) = edits_named([row["edit"]])
    box = box_of(row)
    border = None if pd.isna(row["border"]) else float(row["border"])
    return Edit(kind.name, None if box is None else (box[0], box[1], box[2], box[3]), border, kind.own)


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
            donor = gallery(pair.donor) if measured.edit.takes_donor else None
            edited = measured.edit.apply(picture, donor, seed=pair.row)
            before, after = (each.thumbnail(padded=False) for each in (picture, edited))
            rows.append((leading.edit, leading.box, names[pair.said], leading.toward, before, after))
    return pd.DataFrame(rows, columns=["edit", "box", "class", "toward", "before", "after"])
