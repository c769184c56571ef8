"""The tables of a model's audit that say more than its `Audit` does: opportunity, and what marks a slice."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from wcst.auditing.looks import FACTORS
from wcst.auditing.outcome import Outcome
from wcst.auditing.slices import Slice
from wcst.auditing.stream import read_pictures
from wcst.auditing.wording import findings, headline
from wcst.balance import balance
from wcst.data.split_column import TRAIN

FORMAT = 1
SHOWN_SLICES, SHOWN_PICTURES = 4, 16
_SUMMARY = ["slice", "class", "rows", "accuracy", "low", "high", "rest_accuracy", "fails", "differs"]
_DIFFERENT = 0.3  # Standard deviations.
_SIDE = 128


def cue_table(outcome: Outcome) -> pd.DataFrame:
    """Each cue's verdict beside its `opportunity`: Balance's adjusted score on the training rows."""
    audit, trained = outcome.audit, (outcome.rows["split"] == TRAIN).to_numpy()
    table = audit.cues.assign(opportunity=np.nan)
    if trained.any() and len(table):
        levels = {name: cue.codes[trained] for name, cue in audit.levels.items()}
        scores = balance(levels, outcome.labels.codes[trained], kinds=dict.fromkeys(levels, "discrete"))
        table["opportunity"] = scores.set_index("factor")["adjusted"]
    return table.reset_index()


def slice_members(outcome: Outcome, slices: Sequence[Slice]) -> pd.DataFrame:
    columns = ["source", "label", "prediction"]
    parts = [
        outcome.rows[columns]
        .iloc[found.ranked[: found.rows]]
        .assign(slice=number, rank=range(1, found.rows + 1))
        for number, found in enumerate(slices, start=1)
    ]
    return (pd.concat(parts) if parts else pd.DataFrame()).reindex(columns=["slice", "rank", *columns])


def slice_summary(outcome: Outcome, slices: Sequence[Slice], factors: np.ndarray) -> pd.DataFrame:
    """`factors` are those measured from each picture."""
    line = outcome.audit.accuracy - outcome.thresholds.gap
    rows = [
        (
            *(number, outcome.labels.names[found.label], found.rows, found.accuracy, found.low, found.high),
            *(found.rest_accuracy, found.high < line, _differences(outcome, found, factors)),
        )
        for number, found in enumerate(slices, start=1)
    ]
    return pd.DataFrame(rows, columns=_SUMMARY)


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


def slice_pictures(outcome: Outcome, slices: Sequence[Slice], folder: Path) -> pd.DataFrame:
    """Small copies of the pictures at each `end` of the first slices, as base64 JPEG."""
    rows = []
    for number, found in enumerate(slices[:SHOWN_SLICES], start=1):
        ends = {"slice": found.ranked[: found.rows], "opposite": found.ranked[found.rows :][::-1]}
        for end, ranked in ends.items():
            shown = ranked[:SHOWN_PICTURES]
            for read in read_pictures(outcome.rows["file"].iloc[shown], folder, _thumbnail):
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


def summary(outcome: Outcome, slices: pd.DataFrame) -> dict[str, Any]:
    """What `wcst audit --json` prints for a model. `slices` is their summary."""
    about = {key: value for key, value in outcome.about.items() if key != "head"}
    return (
        {"format": FORMAT}
        | outcome.audit.to_dict()
        | {
            "headline": headline(outcome.audit, slices),
            "findings": findings(outcome.audit),
            "model": about,
            "pictures": len(outcome.rows) + len(outcome.listing.skipped),
        }
    )
