"""Accuracies along the curve between two solutions, and the losses on its plane (the paper's Figure 7)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, of_passed_repeats, with_failures
from wcst.figures.losses import LossScale
from wcst.figures.panels import accuracy_lines, cue_legend, of_dataset, plain_log, strips, thick_line
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import shortened

TITLE = "Paths between solutions"
CAPTION = (
    "A curve of low diagonal loss from the preferred cue's solution to the averted one's. The bias shifts "
    "where the accuracies cross; the later that is, the more of the path the preferred cue holds. The "
    "control joins two solutions of one cue, and should show no shift. The third panel has each repeat's "
    "diagonal loss on the curve and on the straight line, cut off at 0.0001 and 1000. The planes show three "
    "losses around the first repeat's curve, with each end marked as its cue, a cross at the point that "
    "bends it, and a star at the shift."
)

_OUTLINED = [withStroke(linewidth=2.2, foreground="0.2")]
_LOWEST, _HIGHEST = 1e-4, 1e3


def draw(
    style: Style, table: pd.DataFrame, summary: pd.DataFrame, planes: pd.DataFrame, control: pd.DataFrame
) -> Figure:
    sheet = Sheet(style)
    scale = LossScale.of(planes.loc[planes["repeat"] == 0].filter(like="_loss").to_numpy())
    sheet.marks["an end's cue"] = thick_line()
    for dataset, rows in strips(sheet, table):
        ends, twins = rows.iloc[0][["preferred", "averted"]].tolist(), of_dataset(dataset, control)
        repeats, cue = of_dataset(dataset, summary), twins["preferred"].iloc[0]
        counted = of_passed_repeats(rows, repeats)
        scores, same, loss, *maps = sheet.panels([1.05] * 6, 0.72)
        for ax, first in ((same, scores), (maps[1], maps[0]), (maps[2], maps[0])):
            ax.sharey(first)

        accuracy_lines(sheet, scores, counted, "t", thick=ends, over="repeat")
        for shift in controls.passed(repeats)["shift_t"].dropna():
            sheet.marks["a repeat's shift"] = scores.axvline(shift, color="0.2", linewidth=0.6, linestyle=":")
        scores.set_title(with_failures(" → ".join(map(shortened, ends)), controls.tally(repeats)))
        accuracy_lines(sheet, same, twins, "t", thick=[cue], over="repeat")
        same.set_title(f"control: {shortened(cue)} twice")
        _losses_along(sheet, loss, counted)

        plane, curve = of_dataset(dataset, planes[planes["repeat"] == 0]), rows[rows["repeat"] == 0]
        for ax, role, name in zip(
            maps, ("diagonal", "preferred", "averted"), ("diagonal", *ends), strict=True
        ):
            scale.contours(ax, plane, f"{role}_loss")
            _curve_on_plane(sheet, ax, curve.drop_duplicates("t"), repeats["shift_t"].iloc[0], ends)
            ax.set(title=f"{shortened(name)} loss", xlabel="along the line", ylabel="off the line")
        cue_legend(sheet, dataset, rows["measure"].unique())
        name_faults(sheet, repeats, by=None)
    scale.color_bar(sheet, "loss")
    return sheet.finished()


def _losses_along(sheet: Sheet, ax: Axes, rows: pd.DataFrame) -> None:
    for column, name, dashes in (("loss", "curve", "-"), ("line_loss", "straight line", "--")):
        each = rows.groupby(["t", "repeat"])[column].first().unstack().clip(_LOWEST, _HIGHEST)
        sheet.marks[f"loss on the {name}"] = ax.plot(each, color="black", linestyle=dashes, linewidth=0.7)[0]
    ax.set(yscale="log", ylim=(0.7 * _LOWEST, None), xlabel="t", title="diagonal loss")
    plain_log(ax.yaxis)


def _control_point(curve: pd.DataFrame) -> np.ndarray:
    """That of a quadratic Bezier curve, from its ends and one point between them."""
    start, between, end = curve[["x", "y"]].to_numpy()[[0, len(curve) // 2, -1]]
    t = curve["t"].iloc[len(curve) // 2]
    return (between - (1 - t) ** 2 * start - t**2 * end) / (2 * t * (1 - t))


def _curve_on_plane(sheet: Sheet, ax: Axes, curve: pd.DataFrame, shift: float, ends: list[str]) -> None:
    (sheet.marks["first curve"],) = ax.plot(curve["x"], curve["y"], color="white", path_effects=_OUTLINED)
    for (_, end), cue in zip(curve.iloc[[0, -1]].iterrows(), ends, strict=True):
        ax.plot(end["x"], end["y"], **sheet.style.look(end["dataset"], cue), markersize=6, mec="white")
    if len(curve) > 2:
        bend = _control_point(curve)
        (sheet.marks["its control point"],) = ax.plot(*bend, "P", color="white", mec="black", mew=0.6, ms=5)
    if np.isfinite(shift):
        x, y = (np.interp(shift, curve["t"], curve[axis]) for axis in "xy")
        (sheet.marks["its shift"],) = ax.plot(x, y, "*", color="white", mec="black", mew=0.6, markersize=9)
