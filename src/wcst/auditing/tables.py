"""The tables of a model's audit: those of its predictions, and what marks each slice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wcst.auditing import thumbnails
from wcst.auditing.edits.table import box_of, counting, undecided
from wcst.auditing.edits.trying import Edited
from wcst.auditing.inputs.images import Images
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.leaks import Leaks
from wcst.auditing.looks import FACTORS
from wcst.auditing.outcome import Outcome
from wcst.auditing.predictions.result import Examined, Result, Results
from wcst.auditing.settings import SliceSettings
from wcst.auditing.slices import Slice, Views, find_slices
from wcst.balance import balance
from wcst.balance.columns import with_measured
from wcst.figures.titles import listed

_SUMMARY = ["slice", "class", "rows", "accuracy", "low", "high", "rest_accuracy", "fails", "differs"]
_DIFFERENT = 0.3  # Standard deviations.
_MOST_BALANCED = 5000
_TIED_TO_THE_LABEL = 0.02


def slices_of(outcomes: Sequence[Outcome], views: Views, settings: SliceSettings) -> list[list[Slice]]:
    """Each outcome's slices, among its validation and test rows."""
    return [
        find_slices(views, each.labels.codes, each.wrong, each.unseen, each.units, settings)
        for each in outcomes
    ]


@dataclass(frozen=True)
class Seen:
    """What the images show, whichever finding is examined."""

    images: Images
    gallery: Gallery
    factors: np.ndarray
    """Those measured from each image's pixels."""
    leaks: Leaks


def with_pictures(
    outcomes: Sequence[Outcome], slices: Sequence[list[Slice]], edited: Sequence[Edited], seen: Seen
) -> Result | Results:
    """The result with all that the images add to it."""
    results = {}
    first_slice = 1
    for outcome, own_slices, own_edits in zip(outcomes, slices, edited, strict=True):
        numbered = dict(enumerate(own_slices, start=first_slice))
        results[outcome.finding] = _examined(outcome, numbered, own_edits, seen)
        first_slice += len(numbered)
    return results[outcomes[0].finding] if len(outcomes) == 1 else Results(results)


def _examined(outcome: Outcome, slices: Mapping[int, Slice], edited: Edited, seen: Seen) -> Result:
    copies, factors = seen.leaks.pairs(), factor_table(outcome, seen)
    tables = {
        "predictions": outcome.predictions(),
        "suspect_labels": outcome.suspect_labels(),
        "slices": slice_members(outcome, slices),
        "slices_summary": slice_summary(outcome, slices, seen.factors, edited.causes),
        "factors": factors,
        "edits": edited.edits,
        "edit_map": edited.edit_map,
        "parts": edited.parts,
        "thumbnails": thumbnails.of_slices(outcome, slices, seen.gallery),
        "edit_thumbnails": thumbnails.of_leading_edit(edited, outcome.labels.names, seen.gallery),
        "gallery_thumbnails": thumbnails.of_galleries(edited, outcome, copies, seen.gallery),
    }
    untried = [
        f"Classes left untried by the edits ({reason}): {listed(rows['class'].tolist(), most=8)}."
        for reason, rows in edited.untried.groupby("reason")
    ]
    boxes = [box_of(row) for row in edited.edits.to_dict("records")]
    edits = edited.edits.assign(box=pd.Series(boxes, dtype=object))
    examined = Examined(
        model=outcome.about,
        pictures=len(outcome.rows) + len(outcome.listing.skipped),
        skipped=outcome.skipped(),
        untried=edited.untried["class"].tolist(),
        counting_edits=counting(edits),
        undecided_edits=undecided(edits),
        unmeasured=[kind.name for kind in edited.kinds if kind.name not in edited.measured],
        copies=seen.leaks.summary(outcome),
        copy_pairs=copies.drop(columns=["row", "original"]),
        parts=edited.parts if len(edited.parts) else None,
        tied_factors=factors[
            factors["stands_out"].astype(bool) & (factors["adjusted"] >= _TIED_TO_THE_LABEL)
        ],
        tables=tables,
    )
    notes = [*outcome.audit.notes, *untried]
    return replace(
        outcome.audit, slices=tables["slices_summary"], edits=edits, notes=notes, examined=examined
    )


def factor_table(outcome: Outcome, seen: Seen) -> pd.DataFrame:
    """Balance's scores of the images' measured factors and of their files', on any training rows."""
    usable = outcome.trained if outcome.trained.any() else outcome.unseen
    rows = np.random.default_rng(0).permutation(np.flatnonzero(usable))[:_MOST_BALANCED]
    labels = outcome.labels[rows].spelled()
    if len(set(labels)) < 2:
        return pd.DataFrame(columns=["factor", "adjusted", "stands_out", "highest_in", "lowest_in"])
    measured = pd.DataFrame(seen.factors[rows], columns=FACTORS).join(seen.images.file_factors(rows.tolist()))
    measured, kinds = with_measured(measured[[]], measured)
    scores = balance(measured, labels, kinds=kinds)[["factor", "adjusted", "stands_out"]]
    means = measured.groupby(labels).mean(numeric_only=True)
    return scores.assign(
        highest_in=scores["factor"].map(means.idxmax()), lowest_in=scores["factor"].map(means.idxmin())
    )


def slice_members(outcome: Outcome, slices: Mapping[int, Slice]) -> pd.DataFrame:
    columns = ["source", "label", "prediction"]
    parts = [
        outcome.rows[columns]
        .iloc[found.ranked[: found.rows]]
        .assign(slice=number, rank=range(1, found.rows + 1))
        for number, found in slices.items()
    ]
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=["slice", "rank", *columns])


def slice_summary(
    outcome: Outcome, slices: Mapping[int, Slice], factors: np.ndarray, causes: Mapping[str, str]
) -> pd.DataFrame:
    """`factors` are those measured from each picture. `causes` explain the slices, by class."""
    rows = []
    for number, found in slices.items():
        name = outcome.labels.names[found.label]
        scores = found.rows, found.accuracy, found.low, found.high, found.rest_accuracy
        differs = _differences(outcome, found, factors, causes.get(name, ""))
        rows.append((number, name, *scores, fails(outcome, found), differs))
    return pd.DataFrame(rows, columns=_SUMMARY)


def fails(outcome: Outcome, found: Slice) -> bool:
    """Whether it is surely far under both the model's accuracy and that of its class."""
    of_class = 1 - outcome.wrong[found.ranked].mean()
    return bool(found.high < min(outcome.audit.accuracy, of_class) - outcome.thresholds.gap)


def _differences(outcome: Outcome, found: Slice, factors: np.ndarray, cause: str) -> str:
    """What most tells the slice from the rest of its class, among the cues and the measured factors.

    A `cause` takes the place of the factors, which would only be its traces.
    """
    inside, outside = found.ranked[: found.rows], found.ranked[found.rows :]
    least = max(_DIFFERENT, 3.5 * np.sqrt(1 / len(inside) + 1 / len(outside)))
    told = []
    if cause:
        told.append((np.inf, cause))
    else:
        for name, values in zip(FACTORS, factors.T, strict=True):
            gap = (values[inside].mean() - values[outside].mean()) / max(values[found.ranked].std(), 1e-6)
            told.append((abs(gap), f"{'more' if gap > 0 else 'less'} {name} ({gap:+.1f} σ)"))
    for name, cue in outcome.audit.levels.items():
        here, there, both = (
            np.bincount(cue.codes[rows], minlength=len(cue.names)) / len(rows)
            for rows in (inside, outside, found.ranked)
        )
        gaps = (here - there) / np.maximum(np.sqrt(both * (1 - both)), 1e-6)
        level = gaps.argmax()
        told.append(
            (gaps[level], f"{name} = {cue.names[level]} ({here[level]:.0%} against {there[level]:.0%})")
        )
    return "; ".join(words for size, words in sorted(told, reverse=True)[:4] if size > least)
