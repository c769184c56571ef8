"""A strip for each model of a sweep, with a panel for each combination of the settings that bear on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from wcst.experiments import controls
from wcst.experiments.marks import with_failures
from wcst.experiments.points import Point, in_words, points, rows_at, swept_keys
from wcst.experiments.statistics import SUBJECT
from wcst.figures.panels import strips
from wcst.figures.sheet import Sheet
from wcst.figures.titles import counted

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
            title = sheet.style.architecture(subject["architecture"])
            about = f"{title}, {counted(rows['seed'].nunique(), 'seed')}"
            sheet.text(about if keys else f"{about}, the same at every point")
            yield Model(subject, keys, rows)


def facets(
    sheet: Sheet, model: Model, width: float, height: float, along: Sequence[str] = ()
) -> Iterator[tuple[Axes, Point, pd.DataFrame]]:
    """Titled axes for each combination of the model's keys, but for those that go `along` an axis."""
    found = list(points(model.rows, [key for key in model.keys if key not in along]))
    shown = found[:_MOST_PANELS]
    for ax, (point, rows) in zip(sheet.panels([width] * len(shown), height, sharey=True), shown, strict=True):
        ax.set_title(with_failures(model.words(point, "\n"), controls.tally_runs(rows)))
        yield ax, point, controls.learned_runs(rows)
    if len(found) > len(shown):
        sheet.text(f"These are the first {len(shown)} of {len(found)} panels. The table has all.")


def chance(splits: pd.DataFrame, rows: pd.DataFrame) -> float:
    """One over the number of classes, at the point of the first row."""
    facts = rows_at(splits, rows.iloc[0][["dataset", "cue_set", *swept_keys(rows)]].to_dict())
    return 1 / facts.loc[facts["fact"] == "class", "label"].nunique()


def name_unlearned(sheet: Sheet, model: Model) -> None:
    """A panel may hold several points, so those that decide nothing are named too."""
    if not controls.tally_runs(model.rows).failed:
        return
    tallies = {
        model.words(point): controls.tally_runs(rows) for point, rows in points(model.rows, model.keys)
    }
    void = [words for words, tally in tallies.items() if words and not tally.decides]
    sentence = f"Failed control: {controls.UNLEARNED}."
    if void:
        named = "; ".join(void) if len(void) <= _MOST_NAMED else f"{len(void)} of {len(tallies)} points"
        sentence += f" So nothing is decided at {named}."
    sheet.text(sentence, "0.35")
