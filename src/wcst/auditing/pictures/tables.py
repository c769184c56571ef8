"""The tables of a model's audit: those of its predictions, and what marks each slice."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from wcst.auditing.pictures.depth import for_viewing
from wcst.auditing.pictures.looks import FACTORS
from wcst.auditing.pictures.outcome import Outcome
from wcst.auditing.pictures.slices import Slice, Views, find_slices
from wcst.auditing.pictures.stream import read_pictures
from wcst.auditing.pictures.targets import remedy_rows
from wcst.auditing.predictions.result import Findings
from wcst.auditing.predictions.sections import FORMAT, summary_of, with_opportunity
from wcst.auditing.settings import SliceSettings

SHOWN_SLICES, SHOWN_PICTURES = 4, 16
_SUMMARY = ["slice", "class", "rows", "accuracy", "low", "high", "rest_accuracy", "fails", "differs"]
_DIFFERENT = 0.3  # Standard deviations.
_SIDE = 128


def examine_model(
    outcomes: Sequence[Outcome], views: Views, factors: np.ndarray, settings: SliceSettings, folder: Path
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables, and what `wcst audit --json` prints. With several findings, each row names its own."""
    made: dict[str, list[pd.DataFrame]] = defaultdict(list)
    audits, first_slice = {}, 1
    for outcome in outcomes:
        found = find_slices(
            views, outcome.labels.codes, outcome.wrong, outcome.unseen, outcome.units, settings
        )
        slices = dict(enumerate(found, start=first_slice))
        first_slice += len(slices)
        tables = {
            "predictions": outcome.predictions(),
            "suspect_labels": outcome.suspect_labels(),
            "cues": with_opportunity(outcome.audit).reset_index(),
            "groups": outcome.audit.groups,
            "slices": slice_members(outcome, slices),
            "slices_summary": slice_summary(outcome, slices, factors),
            "thumbnails": slice_pictures(outcome, slices, folder),
        }
        audits[outcome.finding] = replace(outcome.audit, slices=tables["slices_summary"])
        for role, table in tables.items():
            made[role].append(table if len(outcomes) == 1 else table.assign(finding=outcome.finding))
    whole = audits[outcomes[0].finding] if len(outcomes) == 1 else Findings(audits)
    worst = next(each for each in outcomes if audits[each.finding].status == whole.status)
    joined = {role: pd.concat(parts, ignore_index=True) for role, parts in made.items()}
    joined |= {"skipped": worst.skipped(), "roles": remedy_rows(worst, views, settings)}
    about = {
        "model": {key: value for key, value in worst.about.items() if key != "head"},
        "pictures": len(worst.rows) + len(worst.listing.skipped),
    }
    return joined, {"format": FORMAT} | summary_of(whole) | about


def slice_members(outcome: Outcome, slices: Mapping[int, Slice]) -> pd.DataFrame:
    columns = ["source", "label", "prediction"]
    parts = [
        outcome.rows[columns]
        .iloc[found.ranked[: found.rows]]
        .assign(slice=number, rank=range(1, found.rows + 1))
        for number, found in slices.items()
    ]
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=["slice", "rank", *columns])


def slice_summary(outcome: Outcome, slices: Mapping[int, Slice], factors: np.ndarray) -> pd.DataFrame:
    """`factors` are those measured from each picture."""
    rows = [
        (
            *(number, outcome.labels.names[found.label], found.rows, found.accuracy, found.low, found.high),
            *(found.rest_accuracy, fails(outcome, found), _differences(outcome, found, factors)),
        )
        for number, found in slices.items()
    ]
    return pd.DataFrame(rows, columns=_SUMMARY)


def fails(outcome: Outcome, found: Slice) -> bool:
    """Whether it is surely far under both the model's accuracy and that of its class."""
    of_class = 1 - outcome.wrong[found.ranked].mean()
    return bool(found.high < min(outcome.audit.accuracy, of_class) - outcome.thresholds.gap)


def _differences(outcome: Outcome, found: Slice, factors: np.ndarray) -> str:
    """What most tells the slice from the rest of its class, among the cues and the measured factors."""
    inside, outside = found.ranked[: found.rows], found.ranked[found.rows :]
    least = max(_DIFFERENT, 3.5 * np.sqrt(1 / len(inside) + 1 / len(outside)))
    told = []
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


def slice_pictures(outcome: Outcome, slices: Mapping[int, Slice], folder: Path) -> pd.DataFrame:
    """Small copies of the pictures at each `end` of the first slices, as base64 JPEG."""
    rows, decode = [], for_viewing(outcome.rows)
    for number, found in slices.items():
        if number > SHOWN_SLICES:
            break
        ends = {"slice": found.ranked[: found.rows], "opposite": found.ranked[found.rows :][::-1]}
        for end, ranked in ends.items():
            shown = ranked[:SHOWN_PICTURES]
            for read in read_pictures(outcome.rows["file"].iloc[shown], folder, _thumbnail, decode=decode):
                rows.append(
                    (
                        number,
                        outcome.labels.names[found.label],
                        end,
                        outcome.wrong[shown[read.row]],
                        read.value,
                    )
                )
    return pd.DataFrame(rows, columns=["slice", "class", "end", "wrong", "jpeg"])


def _thumbnail(image: Image.Image) -> str:
    ImageOps.pad(image, (_SIDE, _SIDE), color="white").save(content := io.BytesIO(), "JPEG", quality=95)
    return base64.b64encode(content.getvalue()).decode()
