"""Saying in a figure what has failed a control: how much beside its panel, and why under the row."""

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.controls import Tally
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import shortened

_GREY = "0.35"


def with_failures(title: str, tally: Tally, between: str = "\n") -> str:
    """A panel's title, or a legend's entry, with what it leaves out."""
    if not tally.failed:
        return title
    note = "control failed" if tally.failed == tally.total else f"{tally.failed} of {tally.total} left out"
    if not tally.decides:
        note += ": decides nothing"
    return f"{title}{between}{note}" if title else note


def with_failed_models(title: str, style: Style, runs: pd.DataFrame) -> str:
    """For a panel of several models' preference runs: a line for each that has runs left out."""
    lines = [title]
    for name, rows in runs.groupby("architecture", sort=False):
        if (tally := controls.tally_runs(rows)).failed:
            lines.append(with_failures(style.architecture(str(name)), tally, between=": "))
    return "\n".join(lines)


def name_faults(sheet: Sheet, summary: pd.DataFrame, by: str | None = "cue") -> None:
    """Which controls failed in a summary, and for which values of `by`."""
    failed: dict[str, list[str]] = {}
    for name, rows in summary.groupby(by, sort=False) if by else [("", summary)]:
        for fault in filter(None, controls.tally(rows).faults.split("; ")):
            failed.setdefault(fault, []).append(shortened(name))
    if failed:
        faults = (f"{fault} ({', '.join(names)})" if by else fault for fault, names in failed.items())
        sheet.text(f"Failed controls: {'; '.join(faults)}.", color=_GREY)


def name_unlearned(sheet: Sheet, runs: pd.DataFrame) -> None:
    """The same for a long table of preference runs."""
    if faults := controls.tally_runs(runs).faults:
        sheet.text(f"Failed control: {faults}.", color=_GREY)


def of_passed_repeats(rows: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """The rows of a long table whose repeats count in its summary."""
    return rows[rows["repeat"].isin(controls.passed(summary)["repeat"])]
