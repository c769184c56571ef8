"""Between which of the predictivities or strengths tried a cue gives up its lead (Hermann et al., 2023)."""

import math
from typing import Any

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.crossings import first_place
from wcst.experiments.points import points, swept_keys
from wcst.experiments.ranking import is_top, ranked
from wcst.experiments.statistics import SUBJECT, accuracies


def summarize(table: pd.DataFrame, swept: list[dict[str, str]]) -> pd.DataFrame:
    """A row for each of the `swept` keys, architecture and value of the other swept keys.

    On average over seeds, `cue` is the top cue at the value `high` and at all tried above it, and
    `rival` is at `low`, the next one tried. `low` is missing if the cue leads at all, and `high` if it
    does not lead at the highest.
    """
    found, keys = [], swept_keys(table)
    for about in swept:
        key, cue = about["key"], about["cue"]
        own = table[(table["dataset"] == about["dataset"]) & (table["cue_set"] == about["cue_set"])]
        for labels, rows in points(own, [*SUBJECT, *(other for other in keys if other != key)]):
            if cue not in set(rows["measure"]):  # A point's cue set may be without it.
                continue
            learned = controls.learned_runs(rows)
            crossing = _crossing(learned, key, cue)
            seeds = [_in_short(**_crossing(seed, key, cue)) for _, seed in learned.groupby("seed")]
            faults = [controls.tally_runs(runs).obstacle for _, runs in rows.groupby(key)]
            found.append(
                {**labels, "key": key, "cue": cue, **crossing, "by_seed": "; ".join(seeds)}
                | {"seeds_agreeing": seeds.count(_in_short(**crossing)), "seeds": len(seeds)}
                | {"failed_control": controls.joined(faults)}
            )
    summary = pd.DataFrame(found)
    labels_first = [name for name in (*SUBJECT, *keys) if name in summary]
    return summary[[*labels_first, *summary.columns.drop(labels_first)]]


def _crossing(rows: pd.DataFrame, key: str, cue: str) -> dict[str, Any]:
    means = accuracies(rows, key)
    place, always = first_place(means.set_axis(-means.index), cue, top=False)
    if always:
        return {"rival": None, "low": math.nan, "high": -place}
    there = means.loc[-place].to_dict()
    rival = ranked(there)[0] if is_top(ranked(there)[0], there) else None
    return {"rival": rival, "low": -place, "high": min(means.index[means.index > -place], default=math.nan)}


def _in_short(rival: str | None, low: float, high: float) -> str:
    if math.isnan(low):
        return f"under {high:g}, if at all"
    return f"no lead at {low:g}" if math.isnan(high) else f"{low:g} to {high:g}"


def in_words(row: pd.Series) -> str:
    """A row of the summary."""
    seeds = f"{row['seeds_agreeing']} of {row['seeds']} seeds" if row["seeds"] > 1 else "one seed"
    quantity = "predictivity" if ".predictivity." in row["key"] else "strength"
    return f"{_outcome(row['cue'], quantity, row['rival'], row['low'], row['high'])} ({seeds})"


def _outcome(cue: str, quantity: str, rival: str | None, low: float, high: float) -> str:
    if math.isnan(low):
        return f"{cue} leads even at a {quantity} of {high:g}"
    if math.isnan(high):
        return f"{cue} does not lead even at a {quantity} of {low:g}"
    change = f"{cue} loses its lead" if pd.isna(rival) else f"{rival} overtakes {cue}"
    return f"{change} as {cue}'s {quantity} falls from {high:g} to {low:g}"
