"""The pieces from which most figures are built. No interval is seaborn's random bootstrap."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

DASHED: dict[str, Any] = {"color": "0.2", "linewidth": 0.7, "linestyle": "--"}
BAND: dict[str, Any] = {"alpha": 0.2, "linewidth": 0}
RANGE = ("pi", 100)
"""From the lowest value to the highest."""
_THIN, _THICK = 1.0, 2.2


def strips(sheet: Sheet, table: pd.DataFrame, by_set: bool = False) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each data set, or each cue set, with its rows."""
    for _, rows in table.groupby(["dataset", "cue_set"] if by_set else "dataset", sort=False):
        first = rows.iloc[0]
        title = [sheet.style.titles[first["dataset"]]]
        if by_set and first["cue_set"] != "all":
            title.append(first["cue_set"].replace("_", " "))
        if "architecture" in rows and not by_set:
            title.append(sheet.style.architecture(first["architecture"]))
        sheet.heading(", ".join(title))
        yield first["dataset"], rows


def of_dataset(dataset: str, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["dataset"] == dataset]


def panels(
    sheet: Sheet, rows: pd.DataFrame, by: str, width: float, height: float
) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """Axes that share their y, one for each value of a column."""
    parts = list(rows.groupby(by, sort=False))
    for ax, (name, part) in zip(sheet.panels([width] * len(parts), height, sharey=True), parts, strict=True):
        yield ax, str(name), part


def looks(style: Style, rows: pd.DataFrame, by: str) -> dict[str, Any]:
    """Seaborn's arguments for the colour and marker of each cue in a column."""
    found = {name: style.look(rows["dataset"].iloc[0], name) for name in rows[by].unique()}
    palette, markers = ({name: look[key] for name, look in found.items()} for key in ("color", "marker"))
    return {"hue": by, "palette": palette, "style": by, "markers": markers, "legend": False}


def cue_legend(sheet: Sheet, dataset: str, measures: Iterable[str], **look: Any) -> None:
    names = {
        name: Line2D([], [], **sheet.style.look(dataset, name), ms=4, mew=0, **look) for name in measures
    }
    sheet.legend({shortened(name, 40): line for name, line in names.items()})


def accuracy_axis(ax: Axes, label: str = "accuracy") -> None:
    ax.set(ylim=(0, 1.05), yticks=[0, 0.25, 0.5, 0.75, 1], ylabel=label)
    ax.yaxis.set_major_formatter(PercentFormatter(1))


def accuracy_lines(
    sheet: Sheet, ax: Axes, rows: pd.DataFrame, along: str, thick: Sequence[str] = (), over: str = "seed"
) -> None:
    """Each measure's mean, in a band from the lowest seed or repeat to the highest."""
    missing = rows.groupby(along)["accuracy"].count() == 0
    sizes = {name: _THICK if name in thick else _THIN for name in rows["measure"].unique()}
    look = looks(sheet.style, rows, "measure") | {"size": "measure", "sizes": sizes, "dashes": False}
    look |= {"markevery": max(1, len(missing) // 8), "markeredgewidth": 0, "markersize": 3.5}
    # Piece by piece, since seaborn would draw across a place where every run diverged.
    for _, piece in rows.dropna(subset="accuracy").groupby(rows[along].map(missing.cumsum())):
        sns.lineplot(piece, x=along, y="accuracy", errorbar=RANGE, err_kws=BAND, ax=ax, **look)
    accuracy_axis(ax)
    if over in rows and rows[over].nunique() > 1:
        sheet.marks[f"lowest to highest {over}"] = Patch(color="0.2", **BAND)


def thick_line() -> Line2D:
    return mark(linestyle="-", linewidth=_THICK)


def seed_bars(sheet: Sheet, ax: Axes, rows: pd.DataFrame, by: str, **colors: Any) -> None:
    """A bar for the mean of each value of `by`, with ± σ as whiskers and each seed as a dot."""
    names = colors.pop("order", None) or rows[by].unique().tolist()
    colors = colors or {"hue": by, "palette": looks(sheet.style, rows, by)["palette"]}
    plot = {"x": "accuracy", "y": by, "order": names, "orient": "y", "legend": False, "ax": ax, **colors}
    whiskers = {"color": "black", "linewidth": 0.7}
    sns.barplot(rows, errorbar=_deviation_within_range, capsize=0.5, err_kws=whiskers, saturation=1, **plot)
    if "palette" in plot:
        plot["palette"] = dict.fromkeys(plot["palette"], "white")
    state = np.random.get_state()  # Seaborn jitters by NumPy's global generator, which is the user's too.
    try:
        np.random.seed(0)
        dots = {"color": "white", "edgecolor": "black", "linewidth": 0.4, "size": 2.4, "jitter": 0.25}
        sns.stripplot(rows, **plot | dots)
    finally:
        np.random.set_state(state)
    name_ticks(ax.yaxis, names)
    ax.set(xlim=(0, 1.05), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="accuracy (%)")
    ax.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    sheet.marks["a seed"] = mark("o", markerfacecolor="white", markersize=3)
    if rows["seed"].nunique() > 1:
        sheet.marks["mean ± σ"] = mark("|", linestyle="-")


def _deviation_within_range(accuracies: pd.Series) -> tuple[float, float]:
    mean, deviation = accuracies.mean(), accuracies.std()
    return np.clip(mean - deviation, 0, 1), np.clip(mean + deviation, 0, 1)


def plain_log(axis: Axis) -> None:
    """Ticks of a logarithmic axis as plain numbers, since mathematical text is off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: _plain_number(value)))
    axis.set_minor_formatter(NullFormatter())


def _plain_number(value: float) -> str:
    is_small = 1e-7 < value < 1e-4  # Here `g` would turn to an exponent, unlike the ticks beside it.
    return (f"{value:.7f}".rstrip("0") if is_small else f"{value:g}").replace("-", "−")
