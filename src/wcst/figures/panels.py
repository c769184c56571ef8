"""The pieces from which most figures are built."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from wcst.figures.style import Style
from wcst.tables import controls
from wcst.titles import architecture_title, shortened

Band = tuple[SubFigure, str, pd.DataFrame]
FAILED = "#B00020"


def bands(
    style: Style, table: pd.DataFrame, height: float, by_set: bool = False
) -> tuple[Figure, list[Band]]:
    """A titled strip of the figure for each data set, or each cue set, with its name and its rows."""
    parts = [rows for _, rows in table.groupby(["dataset", "cue_set"] if by_set else "dataset", sort=False)]
    figure = style.figure(height * len(parts))
    strips, found = figure.subfigures(len(parts), squeeze=False, facecolor="none")[:, 0], []
    for strip, rows in zip(strips, parts, strict=True):
        dataset, cue_set = rows.iloc[0][["dataset", "cue_set"]]
        title = [style.titles[dataset]]
        if by_set and cue_set != "all":
            title.append(cue_set.replace("_", " "))
        if "architecture" in rows and not by_set:
            title.append(architecture_title(rows["architecture"].iloc[0]))
        strip.suptitle(", ".join(title), x=0.005, ha="left", weight="bold")
        found.append((strip, dataset, rows))
    return figure, found


def panels(strip: SubFigure, rows: pd.DataFrame, by: str) -> Iterator[tuple[Axes, str, pd.DataFrame]]:
    """Axes side by side that share their y, one for each value of a column."""
    parts = list(rows.groupby(by, sort=False))
    for ax, (name, part) in zip(
        strip.subplots(1, len(parts), sharey=True, squeeze=False)[0], parts, strict=True
    ):
        yield ax, str(name), part


def accuracy_axis(ax: Axes, chance: float | None = None) -> None:
    ax.set_ylim(0, 1.05)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        ax.set_ylabel("accuracy")
    if chance:
        ax.axhline(chance, color="0.2", linewidth=0.7, linestyle="--")


def accuracy_lines(ax: Axes, style: Style, rows: pd.DataFrame, along: str, thick: Sequence[str] = ()) -> None:
    """Each measure's mean, in a band from the lowest seed or repeat to the highest."""
    for measure, part in rows.groupby("measure", sort=False):
        found = part.groupby(along)["accuracy"].agg(["mean", "min", "max"])
        look = style.look(part["dataset"].iloc[0], str(measure))
        ax.fill_between(found.index, found["min"], found["max"], color=look["color"], alpha=0.18, linewidth=0)
        width, every = 2.2 if measure in thick else 1.0, max(1, len(found) // 10)
        ax.plot(found["mean"], **look, linewidth=width, markevery=every, label=measure)
    accuracy_axis(ax)


def seed_bar(ax: Axes, x: float, values: pd.Series, width: float = 0.75, **look: object) -> None:
    """The mean as a bar, ± σ as whiskers, and each seed as a dot."""
    ax.bar(x, values.mean(), width, **look)  # type: ignore[arg-type]
    if len(values) > 1:
        ax.errorbar(x, values.mean(), values.std(), color="black", linewidth=0.8, capsize=2, capthick=0.8)
    offsets = width * np.linspace(-0.4, 0.4, len(values) + 2)[1:-1]
    ax.scatter(x + offsets, values, 7, facecolor="white", edgecolor="black", linewidth=0.5, zorder=3)


def name_ticks(ax: Axes, names: Sequence[str], room: int = 40) -> None:
    """Slanted if they would take more than `room` letters side by side."""
    ax.set_xticks(range(len(names)), [shortened(name) for name in names])
    if len(names) * max(map(len, names)) > room:
        for label in ax.get_xticklabels():
            label.set(rotation=30, ha="right", rotation_mode="anchor")


def legend(strip: SubFigure, marks: Mapping[str, Line2D] | None = None) -> None:
    # By hand, since matplotlib would hide a cue whose name starts with an underscore.
    lines = {
        line.get_label(): line
        for line in strip.axes[0].lines
        if not str(line.get_label()).startswith("_child")
    }
    names, handles = zip(*lines.items(), *(marks or {}).items(), strict=True)
    strip.axes[-1].legend(handles, [*map(shortened, names)], loc="center left", bbox_to_anchor=(1, 0.5))


def plain_log(axis: Axis) -> None:
    """Ticks of a logarithmic axis as plain numbers, since mathematical text is off."""
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}".replace("-", "−")))
    axis.set_minor_formatter(NullFormatter())


def mark_controls(strip: SubFigure, summary: pd.DataFrame) -> None:
    """Say under a strip which of its controls failed, and for which cues."""
    cues: dict[str, list[str]] = {}
    for cue, rows in summary.groupby("cue", sort=False) if "cue" in summary else [("", summary)]:
        for fault in filter(None, controls.failed(rows).split("; ")):
            cues.setdefault(fault, []).append(shortened(cue))
    if cues:
        faults = (f"{fault} ({', '.join(names)})" if any(names) else fault for fault, names in cues.items())
        text = f"Control failed, so this decides nothing: {'; '.join(faults)}."
        strip.supxlabel(
            textwrap.fill(text, int(strip.bbox.width / strip.dpi * 15)), color=FAILED, size="medium"
        )
