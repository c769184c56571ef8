"""Mean curvature against radius (the paper's Figure C.1), beside the Hessian's limit."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.figures.panels import bands, plain_log, unconverged
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(style: Style, table: pd.DataFrame, hessian: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 2.6)
    for strip, dataset, rows in strips:
        limits, near, whole = strip.subplots(1, 3, width_ratios=[1, 2, 2])
        cues = rows["cue"].unique().tolist()
        # Far out the loss can grow by twenty powers of ten, which would flatten all that is near.
        nearer = rows[rows["radius"] <= rows["radius"].median()]
        for ax, shown, title in ((near, nearer, "the smaller radii"), (whole, rows, "all radii")):
            for cue in cues:
                _curve(ax, shown[shown["cue"] == cue], style.look(dataset, cue))
            _scale(ax, shown["curvature"])
            ax.set(xscale="log", xlabel="radius ε", title=title)
            plain_log(ax.xaxis)
        names = [shortened(cue) + unconverged(rows[rows["cue"] == cue]) for cue in cues]
        means = [line for line in whole.lines if line.get_label() == "mean"]
        whole.legend(means, names, loc="center left", bbox_to_anchor=(1, 0.5))

        traces = hessian[hessian["dataset"] == dataset]
        for place, cue in enumerate(cues):
            own, look = traces[traces["cue"] == cue], style.look(dataset, cue)
            x, scale = place + np.linspace(-0.4, 0.4, len(own) + 2)[1:-1], 2 * own["parameters"]
            limits.errorbar(x, own["trace"] / scale, own["standard_error"] / scale, linestyle="", **look)
        _scale(limits, traces["trace"] / (2 * traces["parameters"]))
        limits.set(title="trace(H) / 2D", ylabel="mean curvature", xlim=(-0.6, len(cues) - 0.4), xticks=[])
    return figure


def _curve(ax: Axes, rows: pd.DataFrame, look: dict[str, Any]) -> None:
    each, errors = (
        rows.pivot(index="radius", columns="repeat", values=v) for v in ("curvature", "standard_error")
    )
    overflowed = np.isinf(each).any(axis=1)
    mean = each.mean(axis=1).mask(overflowed)
    error = np.sqrt((errors**2).sum(axis=1)) / errors.shape[1]
    if each.shape[1] > 1:
        ax.plot(each.mask(np.isinf(each)), color=look["color"], linewidth=0.4, alpha=0.6)
    ax.fill_between(mean.index, mean - error, mean + error, color=look["color"], alpha=0.2, linewidth=0)
    ax.plot(mean, **look, label="mean")
    at_top: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
    ax.scatter(each.index[overflowed], np.ones(overflowed.sum()), marker=10, color=look["color"], **at_top)


def _scale(ax: Axes, values: pd.Series) -> None:
    """Logarithmic, but able to show a value at or under zero."""
    finite = values[np.isfinite(values)]
    if len(finite) and finite.min() > 0:
        low, high = np.floor(np.log10(finite.min())), np.ceil(np.log10(finite.max()))
        ax.set(yscale="log", ylim=(10.0**low, 10.0 ** max(high, low + 1)))
    elif (finite != 0).any():
        ax.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(finite[finite != 0].abs().min())))
    plain_log(ax.yaxis)
