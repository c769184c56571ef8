"""Two studies' results, paired by seed or repeat."""

import importlib.util
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.csvfile import read_csv
from wcst.errors import InputError
from wcst.experiments import controls
from wcst.experiments.points import points, swept_keys, value_in_words
from wcst.experiments.quantity import Quantity
from wcst.experiments.registry import EXPERIMENTS
from wcst.experiments.statistics import SUBJECT, groups, t_interval

_BOUND = 'a value is only "more than"'


@dataclass
class Paired:
    differences: dict[Quantity, pd.DataFrame] = field(default_factory=dict)
    """The means `A` and `B` over the `pairs`, the `difference` B − A from `low` to `high`, and a `caveat`."""
    unpaired: list[str] = field(default_factory=list)


def pair(first: Path, second: Path) -> Paired:
    """A key that only one study sweeps gives a difference for each of its values."""
    found = Paired()
    for quantity in _quantities():
        a, b = (_values(folder, quantity) for folder in (first, second))
        if a is None or b is None:
            if a is not None or b is not None:
                found.unpaired.append(
                    f"{quantity.table}: only {'B' if a is None else 'A'} has {quantity.column}."
                )
            continue
        shared = [name for name in a.columns.drop(["value", "caveat"]) if name in b]
        a, b = (side.astype(dict.fromkeys(swept_keys(side), object)) for side in (a, b))
        both = a.merge(b, on=shared, suffixes=("_a", "_b"))
        for name, own, other in (("A", a, b), ("B", b, a)):
            found.unpaired += [
                f"{quantity.table}: only {name} has {what}." for what in _alone(own, other, shared)
            ]
        if len(both):
            found.differences[quantity] = _differences(both, quantity)
    found.unpaired = list(dict.fromkeys(found.unpaired))
    return found


def _quantities() -> Iterator[Quantity]:
    for name in (*EXPERIMENTS, "solutions"):
        if importlib.util.find_spec(module := f"wcst.experiments.{name}.summary"):
            yield from getattr(importlib.import_module(module), "COMPARED", [])


def _values(folder: Path, quantity: Quantity) -> pd.DataFrame | None:
    if not (path := folder / f"tables/{quantity.table}.csv").is_file():
        return None
    try:
        table = read_csv(path)
        if quantity.column not in table:
            return None
        labels = table[[*SUBJECT, *swept_keys(table), *quantity.by, quantity.paired_by]]
        values = table[quantity.column].astype(float).mask(table.get("more_than", table.index < 0), math.inf)
    except (ValueError, KeyError):
        raise InputError(f"{path} is damaged. Delete it, and run the study again.") from None
    return labels.assign(value=values, caveat=_faults(table, quantity))


def _faults(table: pd.DataFrame, quantity: Quantity) -> pd.Series:
    """The control that each row's run has failed."""
    if "accuracy" in table and quantity.paired_by == "seed":
        return controls.has_learned(table).map({True: "", False: controls.UNLEARNED})
    if "failed_control" not in table and "converged" in table:
        return table["converged"].map({True: "", False: controls.UNCONVERGED})
    return table.get("failed_control", "")


def _alone(own: pd.DataFrame, other: pd.DataFrame, shared: list[str]) -> Iterator[str]:
    """What has no partner, each by the first of its columns that the other study lacks."""
    for depth, name in enumerate(shared):
        theirs = set(other[shared[: depth + 1]].itertuples(index=False, name=None))
        met = pd.Series(
            [row in theirs for row in own[shared[: depth + 1]].itertuples(index=False, name=None)]
        )
        alone, own = own[~met.to_numpy(bool)], own[met.to_numpy(bool)]
        # Where the other has that value elsewhere, say where it is missing.
        where = shared[: min(depth, len(SUBJECT))] if alone[name].isin(other[name]).any() else []
        for labels, rows in points(alone, where) if len(alone) else ():
            values = ", ".join(map(value_in_words, rows[name].unique()))
            what = f"{name.replace('cue_set', 'cue set')} {values}"
            yield f"{what} for {', '.join(labels.values())}" if labels else what


def _differences(both: pd.DataFrame, quantity: Quantity) -> pd.DataFrame:
    found = []
    for labels, pairs in groups(both, *quantity.by):
        pairs = pairs.assign(failed_control=pairs[["caveat_a", "caveat_b"]].apply(controls.joined, axis=1))
        counted = controls.passed(pairs)
        a, b = counted["value_a"], counted["value_b"]
        low, high = np.clip(t_interval((b - a).tolist()), -quantity.widest, quantity.widest)
        caveats = [controls.tally(pairs).faults]
        if len(counted) < len(pairs):
            caveats.append(f"{len(pairs) - len(counted)} left out")
        difference = (b - a).mean(skipna=False)
        if math.inf in (*a, *b):
            caveats.append(_BOUND)
            difference = math.nan
        found.append(
            {**labels, "A": a.mean(), "B": b.mean(), "difference": difference, "low": low, "high": high}
            | {"pairs": len(counted), "caveat": controls.joined(caveats)}
        )
    return pd.DataFrame(found)
