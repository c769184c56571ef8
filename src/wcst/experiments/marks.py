"""Saying in a figure which controls failed."""

import pandas as pd

from wcst.experiments import controls
from wcst.figures.panels import FAILED
from wcst.figures.sheet import Sheet
from wcst.figures.titles import architecture_title, shortened


def mark_controls(sheet: Sheet, summary: pd.DataFrame, by: str | None = "cue") -> None:
    """Say which controls failed, and for which values of `by`."""
    failed: dict[str, list[str]] = {}
    for name, rows in summary.groupby(by, sort=False) if by else [("", summary)]:
        for fault in filter(None, controls.failed(rows).split("; ")):
            failed.setdefault(fault, []).append(shortened(name))
    if failed:
        faults = (f"{fault} ({', '.join(names)})" if by else fault for fault, names in failed.items())
        sheet.text(f"Control failed, so this decides nothing: {'; '.join(faults)}.", color=FAILED)


def mark_unlearned(sheet: Sheet, runs: pd.DataFrame) -> None:
    """The same for preference runs, by architecture."""
    models = runs.groupby("architecture", sort=False)
    faults = [(architecture_title(str(name)), controls.of_models(rows)) for name, rows in models]
    mark_controls(sheet, pd.DataFrame(faults, columns=["model", "failed_control"]), "model")
