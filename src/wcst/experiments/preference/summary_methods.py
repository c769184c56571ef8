"""Each architecture against the first, paired by seed: a seed gives them all the same split."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.points import points, swept_keys, with_plain_labels
from wcst.experiments.statistics import SUBJECT, t_interval

_COLUMNS = ["against", "measure", "difference", "low", "high", "seeds", "failed_control"]


def summarize(table: pd.DataFrame) -> pd.DataFrame:
    """A pair is left out if either run has failed its control."""
    found, keys = [], swept_keys(table)
    for point, runs in points(table, ["dataset", "cue_set", *keys]):
        (first, baseline), *others = runs.groupby("architecture", sort=False)
        for name, own in others:
            faults = controls.joined(controls.tally_runs(each).obstacle for each in (baseline, own))
            ours, theirs = (_by_seed(each) for each in (own, baseline))
            for measure in own["measure"].unique():
                paired = (ours[measure] - theirs[measure]).dropna()
                low, high = np.clip(t_interval(paired.tolist()), -1, 1)
                values = first, measure, paired.mean(), low, high, len(paired), faults
                found.append(point | {"architecture": name} | dict(zip(_COLUMNS, values, strict=True)))
    return pd.DataFrame(found, columns=[*SUBJECT, *keys, *_COLUMNS])


def _by_seed(runs: pd.DataFrame) -> pd.DataFrame:
    return controls.learned_runs(runs).pivot(index="seed", columns="measure", values="accuracy")


def for_a_reader(summary: pd.DataFrame, titles: Mapping[str, str], table: pd.DataFrame) -> pd.DataFrame:
    """Methods × cues: the accuracy in percent, as the mean ± σ over the seeds that count."""
    labels, rows = ["dataset", "cue_set", *swept_keys(table), "architecture"], []
    for point, at_point in points(table, labels[:-1]):
        for name, runs in at_point.groupby("architecture", sort=False):
            seeds = 100 * _by_seed(runs)
            measures = sorted(runs["measure"].unique(), key=lambda measure: measure == "diagonal")
            cells: dict[str, Any] = {
                f"{measure} (%)": _mean_and_spread(seeds[measure]) for measure in measures
            }
            tally = controls.tally_runs(runs)
            counted = f"{tally.total - tally.failed} of {tally.total}" if tally.failed else str(tally.total)
            rows.append(point | {"architecture": name} | cells | {"seeds": counted})
    shown = pd.DataFrame(rows)
    return with_plain_labels(shown[[*shown.columns.drop("seeds"), "seeds"]], titles)


def _mean_and_spread(values: pd.Series) -> str:
    return f"{values.mean():.1f}" + (f" ± {values.std():.1f}" if len(values) > 1 else "")
