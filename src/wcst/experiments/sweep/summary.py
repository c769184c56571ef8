"""The strength or predictivity at which a cue takes the lead: its crossing (Hermann et al., 2023)."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wcst.experiments import controls
from wcst.experiments.crossings import first_place
from wcst.experiments.points import points, swept_keys, with_plain_labels
from wcst.experiments.ranking import is_top, lead, ranked
from wcst.experiments.statistics import SUBJECT, accuracies, t_interval


def summarize(table: pd.DataFrame, swept: list[dict[str, str]]) -> pd.DataFrame:
    """A row for each of the `swept` keys, architecture and value of the other swept keys.

    On average over seeds, `cue` is the top cue at the value `high` and at all tried above it, and
    `rival` is at `low`, the next one tried. `low` is missing if the cue leads at all, and `high` if it
    does not lead at the highest. `crossing` is the mean of the seeds' own, and `shift` its difference from
    the first architecture's.
    """
    found, keys = [], swept_keys(table)
    for about in swept:
        key, cue = about["key"], about["cue"]
        own = table[(table["dataset"] == about["dataset"]) & (table["cue_set"] == about["cue_set"])]
        for point, at_point in points(own, [other for other in keys if other != key]):
            if cue not in set(at_point["measure"]):  # A point's cue set may be without it.
                continue
            first = None
            for labels, rows in points(at_point, SUBJECT):
                crossings = crossings_by_seed(rows, key, cue)
                shifts = pd.Series(dtype=float) if first is None else (crossings - first).dropna()
                first = crossings if first is None else first
                row = {**labels, **point, "key": key, "cue": cue, **_mean("crossing", crossings, least=0)}
                found.append(row | _mean("shift", shifts, least=-1) | _brackets(rows, key, cue))
    summary = pd.DataFrame(found)
    labels_first = [name for name in (*SUBJECT, *keys) if name in summary]
    return summary[[*labels_first, *summary.columns.drop(labels_first)]]


def crossings_by_seed(rows: pd.DataFrame, key: str, cue: str) -> pd.Series:
    """Where each seed's lead passes 0, on the line between the two values that bracket that.

    If a seed's crossing lies beyond the values tried, there are none: the others' mean would be biased. A
    seed is only left out where a failed control has taken the run that might have bracketed it.
    """
    crossings = {}
    for seed, runs in controls.learned_runs(rows).groupby("seed"):
        bracket, means = _bracket(runs, key, cue), accuracies(runs, key)
        ends = [bracket["low"], bracket["high"]]
        if not math.isnan(sum(ends)):
            crossings[seed] = np.interp(0, [lead(cue, means.loc[end].to_dict()) for end in ends], ends)
        elif np.nanmax(ends) == (rows[key].min() if math.isnan(bracket["low"]) else rows[key].max()):
            return pd.Series(dtype=float)
    return pd.Series(crossings, dtype=float)


def _mean(name: str, values: pd.Series, least: float) -> dict[str, float]:
    low, high = np.clip(t_interval(values.tolist()), least, 1)
    return {name: values.mean(), f"{name}_low": low, f"{name}_high": high}


def _brackets(rows: pd.DataFrame, key: str, cue: str) -> dict[str, Any]:
    learned = controls.learned_runs(rows)
    bracket = _bracket(learned, key, cue)
    seeds = [_in_short(**_bracket(seed, key, cue)) for _, seed in learned.groupby("seed")]
    faults = [controls.tally_runs(runs).obstacle for _, runs in rows.groupby(key)]
    return bracket | {
        "by_seed": "; ".join(seeds),
        "seeds_agreeing": seeds.count(_in_short(**bracket)),
        "seeds": len(seeds),
        "failed_control": controls.joined(faults),
    }


def _bracket(rows: pd.DataFrame, key: str, cue: str) -> dict[str, Any]:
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


def for_a_reader(summary: pd.DataFrame, titles: Mapping[str, str], **_: Any) -> pd.DataFrame:
    """The table for Markdown, LaTeX and the report."""
    rows = summary.to_dict("records")
    shown = summary[[*SUBJECT, *swept_keys(summary), "cue"]].assign(
        crossing=[with_interval(row, "crossing") or _in_short(None, row["low"], row["high"]) for row in rows],
        **{"against the first": [with_interval(row, "shift") for row in rows]},
        seeds=summary["seeds"],
        failed_control=summary["failed_control"].fillna(""),
    )
    return with_plain_labels(shown.loc[:, shown.ne("").any()], titles)


def with_interval(row: Any, name: str) -> str:
    """Such as 0.14 (0.11 to 0.17), to two figures of the crossing. Empty if there is none."""
    if pd.isna(row[name]):
        return ""
    decimals = 1 - math.floor(math.log10(max(row["crossing"], 1e-6)))
    form = f"{'+' if name == 'shift' else ''}z.{max(decimals, 2)}f"
    value, low, high = (format(row[name + end], form).replace("-", "−") for end in ("", "_low", "_high"))
    return value if pd.isna(row[f"{name}_low"]) else f"{value} ({low} to {high})"


def in_words(row: Any) -> str:
    """What a model does, by its row of the summary."""
    cue, low, high = row["cue"], row["low"], row["high"]
    quantity = "predictivity" if ".predictivity." in row["key"] else "strength"
    turns = f"turns to {cue}" if pd.isna(row["rival"]) else f"turns from {row['rival']} to {cue}"
    if crossing := with_interval(row, "crossing"):
        return f"{turns} at a {quantity} of {crossing}"
    seeds = f"{row['seeds_agreeing']} of {row['seeds']} seeds" if row["seeds"] > 1 else "one seed"
    if math.isnan(low):
        return f"follows {cue} even at a {quantity} of {high:g} ({seeds})"
    if math.isnan(high):
        return f"does not follow {cue} even at a {quantity} of {low:g} ({seeds})"
    return f"{turns} between a {quantity} of {low:g} and {high:g} ({seeds})"
