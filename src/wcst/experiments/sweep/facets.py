"""A strip for each model of a sweep, with a panel for each combination of the settings that bear on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from wcst.experiments import controls
from wcst.experiments.points import Point, in_words, points, rows_at, swept_keys
from wcst.experiments.statistics import SUBJECT
from wcst.figures.panels import FAILED, strips
from wcst.figures.sheet import Sheet
from wcst.figures.titles import architecture_title

Bearing = list[dict[str, Any]]
"""The `dataset`, `cue_set` and `architecture` of each model, and the swept `keys` that bear on it."""
_MOST_PANELS, _MOST_NAMED = 24, 3


@dataclass(frozen=True)
class Model:
    subject: dict[str, str]
    keys: list[str]
    rows: pd.DataFrame

    def words(self, point: Point, between: str = ", ") -> str:
        return in_words(point, self.subject["architecture"], between)


def models(sheet: Sheet, table: pd.DataFrame, bearing: Bearing) -> Iterator[Model]:
    """A key that does not bear on a model only repeats its runs, so one of its values stands for all."""
    keys_of = {tuple(model[name] for name in SUBJECT): model["keys"] for model in bearing}
    for _, of_set in strips(sheet, table, by_set=True):
        for subject, rows in points(of_set, SUBJECT):
            keys = keys_of[tuple(subject.values())]
            _, rows = next(points(rows, [key for key in swept_keys(rows) if key not in keys]))
            count = rows["seed"].nunique()
            about = f"{architecture_title(subject['architecture'])}, {count} seed{'s' * (count > 1)}"
            sheet.text(about if keys else f"{about}, the same at every point")
            yield Model(subject, keys, rows)


def facets(
    sheet: Sheet, model: Model, width: float, height: float, along: Sequence[str] = ()
) -> Iterator[tuple[Axes, Point, pd.DataFrame]]:
    """Titled axes for each combination of the model's keys, but for those that go `along` an axis."""
    found = list(points(model.rows, [key for key in model.keys if key not in along]))
    shown = found[:_MOST_PANELS]
    for ax, (point, rows) in zip(sheet.panels([width] * len(shown), height, sharey=True), shown, strict=True):
        ax.set_title(model.words(point, "\n"))
        yield ax, point, rows
    if len(found) > len(shown):
        sheet.text(f"These are the first {len(shown)} of {len(found)} panels. The table has all.")


def chance(splits: pd.DataFrame, rows: pd.DataFrame) -> float:
    """One over the number of classes, at the point of the first row."""
    facts = rows_at(splits, rows.iloc[0][["dataset", "cue_set", *swept_keys(rows)]].to_dict())
    return 1 / facts.loc[facts["fact"] == "class", "label"].nunique()


def mark_unlearned(sheet: Sheet, model: Model) -> None:
    faults = {model.words(point): controls.of_models(rows) for point, rows in points(model.rows, model.keys)}
    if failed := [words for words, fault in faults.items() if fault]:
        named = "; ".join(failed) if len(failed) <= _MOST_NAMED else f"{len(failed)} of {len(faults)} points"
        where = f" at {named}" if named else ""
        sheet.text(
            f"Control failed, so this decides nothing{where}: {controls.joined(faults.values())}.", FAILED
        )
