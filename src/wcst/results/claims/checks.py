"""From one model's rows of a table to the checks that a claim makes on them.

A KeyError means that something which the claim names was not run.
"""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.basin import summary as basin
from wcst.results.claims.criteria import DOUBLINGS, SIZE, Bound, Check, Comparison, Scale

Pairs = Iterable[tuple[str, str]]
TWO_BOUNDS = 'two "more than" values meet'


def accuracy_within(
    rows: pd.DataFrame, measures: Iterable[str], low: float, high: float = math.inf
) -> Iterator[Check]:
    by_seed, about_controls = _accuracies(rows, "all")
    for name in measures:
        yield Bound(name=name, values=by_seed[name].tolist(), low=low, high=high, **about_controls)


def preferred(rows: pd.DataFrame, pairs: Pairs, cue_set: str = "all") -> Iterator[Check]:
    """In each pair, the first cue has the higher accuracy."""
    by_seed, about_controls = _accuracies(rows, cue_set)
    for higher, lower in pairs:
        yield Comparison(
            name=f"{higher} − {lower}", values=(by_seed[higher] - by_seed[lower]).tolist(), **about_controls
        )


def larger(rows: pd.DataFrame, column: str, pairs: Pairs) -> Iterator[Check]:
    """For a summary with a row for each cue and repeat: in each pair, the first cue's value is the larger."""
    rows = _of_set(rows)
    logarithms = np.log(rows[column].where(rows[column] > 0))
    for higher, lower in pairs:
        yield _compared(
            rows.assign(value=logarithms),
            f"{higher} / {lower} in {column.replace('_', ' ')}",
            higher,
            lower,
            SIZE,
        )


def more_complex(rows: pd.DataFrame, pairs: Pairs) -> Iterator[Check]:
    """A cue that the widest model does not fit needs at least the next doubling."""
    rows = _of_set(rows)
    doublings = np.log2(rows["width"]) + rows["more_than"].astype(int)
    for higher, lower in pairs:
        yield _compared(
            rows.assign(value=doublings),
            f"{higher} − {lower} in doublings of the width",
            higher,
            lower,
            DOUBLINGS,
        )


def reverts_to(rows: pd.DataFrame, cue: str, others: Iterable[str]) -> Iterator[Check]:
    """From the largest radius around each solution, `cue` is ahead of the others."""
    rows = basin.deciding(_of_set(rows))
    largest = rows["radius"].max()
    for start, runs in rows.groupby("cue", sort=False):
        repeats = runs[runs["radius"] == largest].pivot(index="repeat", columns="measure", values="accuracy")
        faults = {
            repeat: basin.faults(own, own["radius"] == largest) for repeat, own in runs.groupby("repeat")
        }
        counted, about_controls = _passed(repeats, pd.Series(faults))
        for other in others:
            leads = (counted[cue] - counted[other]).tolist()
            yield Comparison(name=f"{cue} − {other} from {start}", values=leads, **about_controls)


def path_is_held(rows: pd.DataFrame) -> Iterator[Check]:
    rows = _of_set(rows)
    counted, about_controls = _passed(rows, _faults(rows))
    losses, shifts, shares = (
        counted[name].tolist() for name in ("largest_loss", "shifts", "preferred_share")
    )
    yield Bound(
        name="largest loss", values=losses, high=0.05, strict=True, possible=(0, math.inf), **about_controls
    )
    yield Bound(name="shifts", values=shifts, low=1, high=1, possible=(0, math.inf), **about_controls)
    yield Bound(name="preferred cue's share", values=shares, low=0.5, strict=True, **about_controls)


def complexity_predicts(rows: pd.DataFrame) -> Iterator[Check]:
    rows = _of_set(rows)
    repeats = rows.drop_duplicates("repeat").set_index("repeat")
    counted, about_controls = _passed(repeats, _faults(repeats, "correlation_failed"))
    if (rows.groupby("repeat")["more_than"].sum()[counted.index] > 1).any():
        about_controls["obstacle"] = about_controls["obstacle"] or TWO_BOUNDS
    correlations = counted["rank_correlation"].tolist()
    yield Bound(name="rank correlation", values=correlations, high=-0.8, possible=(-1, 1), **about_controls)


def _compared(rows: pd.DataFrame, name: str, higher: str, lower: str, scale: Scale) -> Comparison:
    rows = rows.assign(more_than=rows.get("more_than", False), failed_control=_faults(rows))
    by_cue = dict(iter(rows.groupby("cue")))
    both = by_cue[higher].merge(by_cue[lower], on="repeat", suffixes=("_higher", "_lower"))
    faults = both[["failed_control_higher", "failed_control_lower"]].apply(controls.joined, axis=1)
    counted, about_controls = _passed(both, faults)
    if (counted["more_than_higher"] & counted["more_than_lower"]).any():
        about_controls["obstacle"] = about_controls["obstacle"] or TWO_BOUNDS
    return Comparison(
        name=name,
        values=(counted["value_higher"] - counted["value_lower"]).tolist(),
        scale=scale,
        understated=bool(counted["more_than_higher"].any()),
        overstated=bool(counted["more_than_lower"].any()),
        **about_controls,
    )


def _of_set(rows: pd.DataFrame, cue_set: str = "all") -> pd.DataFrame:
    return dict(iter(rows.groupby("cue_set")))[cue_set]


def _accuracies(rows: pd.DataFrame, cue_set: str) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A row for each seed that counts, and a column for each measure."""
    runs = _of_set(rows, cue_set)
    learned = controls.has_learned(runs).groupby(runs["seed"]).all()
    by_seed = runs.pivot(index="seed", columns="measure", values="accuracy")
    return _passed(by_seed, learned.map({True: "", False: controls.UNLEARNED}))


def _faults(summary: pd.DataFrame, column: str = "failed_control") -> pd.Series:
    return summary.get(column, pd.Series("", summary.index))


def _passed(runs: pd.DataFrame, faults: pd.Series) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The runs that count, and what a check says of the others."""
    marked = runs.assign(failed_control=faults)
    counted = controls.passed(marked)
    return counted, {"left_out": len(marked) - len(counted), "obstacle": controls.tally(marked).obstacle}
