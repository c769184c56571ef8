"""Trying all the edits on one model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.edits.causes import PASSES_FOR_A_SLICE, cause_of
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner, Measured
from wcst.auditing.edits.of_parts import part_edits, part_table
from wcst.auditing.edits.pairs import make_pools
from wcst.auditing.edits.search import Found, Search, expected_passes, passes_for
from wcst.auditing.edits.table import EDIT_COLUMNS, counting
from wcst.auditing.edits.transplants import Background, Part, Transplant
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.outcome import Outcome
from wcst.auditing.parts import Parts
from wcst.auditing.settings import MOST_PASSES, Settings
from wcst.auditing.slices import Slice
from wcst.auditing.steps import step

_MOST_FINDINGS = 14
_EXPLAINED_SLICES, _SLICES_PROVIDED_FOR = 4, 2
_TOO_FEW = "too few held-out images that the model gets right"
_TOO_MANY = f"beyond the limit of {MOST_PASSES:,} forward passes"


@dataclass(frozen=True)
class Edited:
    """What the edits showed of one outcome."""

    measured: dict[str, Measured]
    kinds: list[Edit]
    """Those that a verdict rests on: all but the parts that may matter."""
    edits: pd.DataFrame
    edit_map: pd.DataFrame
    parts: pd.DataFrame
    untried: pd.DataFrame
    causes: dict[str, str]
    """By class, what explains its slice."""


def try_edits(
    classifier: Classifier,
    gallery: Gallery,
    outcomes: Sequence[Outcome],
    slices: Sequence[list[Slice]],
    kinds: list[Edit],
    parts: Parts | None,
    settings: Settings,
) -> list[Edited]:
    """Several findings share the passes."""
    classes, sharing = len(outcomes[0].labels.names), min(len(outcomes), _MOST_FINDINGS)
    all_kinds = [
        [*kinds, *(part_edits(parts, each, settings.unwanted) if parts else ())] for each in outcomes
    ]
    left, made = MOST_PASSES, []
    with step("editing", expected_passes(all_kinds[0], classes) * min(sharing, 4)):
        for place, (outcome, own_slices, own_kinds) in enumerate(
            zip(outcomes, slices, all_kinds, strict=True)
        ):
            finding = outcome.finding if classifier.findings else None
            examiner = Examiner(classifier, gallery, outcome.row_units, settings.threshold, finding)
            passes = min(left // (sharing - place), passes_for(classes)) if place < sharing else 0
            pools = make_pools(
                outcome.labels.codes, outcome.held_out_answers, outcome.trained, examiner.units
            )
            spare = PASSES_FOR_A_SLICE * min(len(own_slices), _SLICES_PROVIDED_FOR)
            search = Search(examiner, pools, own_kinds, passes, spare, MOST_PASSES // sharing)
            found = search.run() if passes else Found()
            made.append(_edited(search, found, outcome, own_slices, parts, passes))
            left -= examiner.passes
    return made


def _edited(
    search: Search, found: Found, outcome: Outcome, slices: list[Slice], parts: Parts | None, passes: int
) -> Edited:
    names = outcome.labels.names
    edits = edit_table(found, search.kinds, names)
    leading = next(iter(counting(edits)["edit"]), None)
    causes = {
        names[each.label]: cause_of(each, outcome, found.measured, leading, search.examiner, passes)
        for each in slices[:_EXPLAINED_SLICES]
    }
    return Edited(
        measured={each.edit.name: each for each in found.measured},
        kinds=[kind for kind in search.kinds if _is_judged(kind)],
        edits=edits,
        edit_map=_edit_map(found),
        parts=part_table(parts, outcome, found.measured),
        untried=_untried(search, found, outcome),
        causes=causes,
    )


def _is_judged(edit: Edit) -> bool:
    """Every sound model follows some part."""
    return edit.unwanted if isinstance(edit, Part) else True


def _untried(search: Search, found: Found, outcome: Outcome) -> pd.DataFrame:
    labels, can_be_tried = outcome.labels.codes, search.pools.screening.edited
    is_pooled = found.measured and not any(isinstance(kind, Transplant) for kind in search.kinds)
    needs_classes = search.kinds and not (is_pooled and search.has_many_classes)
    untried = [
        (
            outcome.labels.names[label],
            _TOO_MANY if label in can_be_tried and len(can_be_tried) > 1 else _TOO_FEW,
        )
        for label in (np.unique(labels[labels >= 0]).tolist() if needs_classes else [])
        if label not in found.tried
    ]
    return pd.DataFrame(untried, columns=["class", "reason"])


def edit_table(found: Found, kinds: list[Edit], names: list[str]) -> pd.DataFrame:
    """A row for each kind of edit, the strongest first. Of equals, one with a region comes first."""
    has_subject = any(isinstance(kind, Background) for kind in kinds)
    ranked = sorted(found.measured, key=lambda each: (-each.flips.flips, not each.edit.box, not each.counts))
    rows = [_row(each, names, has_subject) for each in ranked if _is_judged(each.edit)]
    return pd.DataFrame(rows, columns=EDIT_COLUMNS).astype(
        dict.fromkeys(("counts", "matched", "unwanted"), bool)
    )


def _row(measured: Measured, names: list[str], has_subject: bool) -> dict[str, Any]:
    edit, lost = measured.edit, measured.lost or (np.nan,) * 3
    return {
        "edit": edit.name,
        **measured.flips._asdict(),
        "counts": measured.counts,
        "box": json.dumps([round(edge, 4) for edge in edit.box]) if edit.box else None,
        "border": round(edit.border, 4) if edit.border else None,
        "toward": names[measured.toward],
        "source": None if measured.source is None else names[measured.source],
        **dict(zip(("accuracy_lost", "lost_low", "lost_high"), lost, strict=False)),
        "matched": edit.matched,
        "explained_by": measured.explained_by,
        "unwanted": has_subject or isinstance(edit, Part),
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
