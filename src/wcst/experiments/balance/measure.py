"""Balance of a data set as it comes, and of a split: which shortcuts are on offer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from wcst.balance import balance, balance_classwise, balance_pairs, box_factors, image_factors
from wcst.balance.columns import with_measured
from wcst.data.dataset import Dataset
from wcst.data.splits.pools import lottery
from wcst.data.splits.split import LABEL, Split

_COLUMNS = ["against", "first", "second", "origin", "mi", "nmi", "adjusted", "stands_out"]
_ROUNDING = 1e-9


def balance_of_dataset(dataset: Dataset, label: str, most: int, seed: int = 0) -> pd.DataFrame:
    """Balance over at most `most` distinct pictures. An applied colour is drawn at random, as in a split."""
    table = dataset.training_rows.sort_values(["picture", *dataset.table.columns.drop(["picture", "row"])])
    table = table.drop_duplicates("picture")
    table = table.iloc[lottery(table["picture"].to_numpy(), seed, "audit").argsort()[:most]].copy()
    pixels = dataset.images.read(table["row"].to_numpy())
    if palette := dataset.images.palette:
        drawn = (lottery(table["picture"].to_numpy(), seed, "color") * len(palette.colors)).astype(int)
        table[palette.cue] = np.array(list(palette.colors))[drawn]
        pixels = pixels * (np.array(list(palette.colors.values()), np.uint8) // 255)[drawn, None, None]
    factors = table[dataset.cues].reset_index(drop=True)
    labels = factors.pop(label)
    return _scores(factors, labels, pixels, {}, label).assign(part="as it comes")


def balance_of_split(split: Split) -> pd.DataFrame:
    """Balance of `diagonal` and `full`. It fails if cues that should be equally good are not exactly so."""
    kinds = dict.fromkeys(split.cues, "discrete")
    rows = split.rows("diagonal").drop(columns=["source", "part", "row", LABEL], errors="ignore")
    rows = rows.reset_index(drop=True)
    diagonal = _scores(rows, pd.Series(split.diagonal.labels), split.diagonal.rgb(), kinds, "label")
    full = balance_pairs(split.rows("full")[list(split.cues)], kinds=kinds).assign(
        against="pair", origin="cue"
    )
    scores = diagonal[(diagonal["against"] == "label") & diagonal["second"].isin(split.cues)]
    misses = LABEL not in split.table and (scores["nmi"] < 1 - _ROUNDING).any()
    if misses or (full["mi"] > _ROUNDING).any():
        raise AssertionError(
            "The split is unfair: a cue misses the label on diagonal, or follows one on full."
        )
    return pd.concat([diagonal.assign(part="diagonal"), full[_COLUMNS].assign(part="full")])


def _scores(
    table: pd.DataFrame, labels: pd.Series, pixels: np.ndarray, cues: Mapping[str, str], label: str
) -> pd.DataFrame:
    factors, measured = with_measured(table, pd.concat([image_factors(pixels), box_factors(table)], axis=1))
    kinds = {**cues, **measured}
    scores = [
        balance(factors, labels, kinds=kinds).assign(against="label", first=label),
        balance_classwise(factors, labels, kinds=kinds)
        .rename(columns={"class": "first"})
        .assign(against="class"),
        balance_pairs(factors, kinds=kinds).assign(against="pair"),
    ]
    found = pd.concat(score.rename(columns={"factor": "second"}) for score in scores)
    origins = {
        **dict.fromkeys(table, "table"),
        **dict.fromkeys(cues, "cue"),
        **dict.fromkeys(measured, "measured"),
    }
    return found.assign(first=found["first"].astype(str), origin=found["second"].map(origins))[_COLUMNS]
