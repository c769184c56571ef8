"""Each cue's complexity against its accuracy after diagonal training, and two checks on that measure."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.ticker import EngFormatter, NullLocator

from wcst.experiments import controls
from wcst.experiments.marks import name_faults, with_failures
from wcst.figures.panels import accuracy_axis, looks, of_dataset, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style, mark
from wcst.figures.titles import shortened

TITLE = "Complexity of each cue"
CAPTION = (
    "Above, the size of the narrowest model that fitted a cue within the budget of epochs, against that "
    "cue's accuracy after diagonal training. It is an upper bound for this budget; an arrow means that even "
    "the widest model tried did not manage. All markers in one grey band have the same size of model. A "
    "number over a marker says how many repeats of that cue needed that size. Below left, each width's "
    "accuracy on unseen images: near chance, it only memorised. Below right, the loss that each solution "
    "had on its batches before it learned from them, summed over its first epoch. Lower is simpler."
)

_USUAL_STEP = 4  # Twice the width has about four times the parameters.
_SHARE_OF_STEP = 0.7  # A band spans this much of the step to the next size, which leaves a gap.
_ARROW = np.array([(0, 0), (1, 0), (0.7, 0.2), (1, 0), (0.7, -0.2), (1, 0), (0, 0)])


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame, description: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    sheet.marks["a repeat"] = mark(linestyle="-")
    for dataset, repeats in strips(sheet, summary):
        by_cue = dict(list(repeats.groupby("cue", sort=False)))
        tried = of_dataset(dataset, table)
        sizes = np.unique(tried["parameters"])
        rows = _side_by_side(pd.concat(map(controls.passed, by_cue.values())), list(by_cue), sizes)
        (fits,), (test, length) = sheet.panels([2], 1), sheet.panels([1, 1], 0.85)
        look, widths = looks(style, rows, "cue"), _side_by_side(tried, list(by_cue), sizes)
        sns.scatterplot(rows, x="parameters", y="preference", s=24, linewidth=0.3, zorder=3, ax=fits, **look)
        if repeats["repeat"].nunique() > 1:
            _count_repeats(fits, rows, 0.75 * style.font_size)
            letter = TextPath((-0.3, -0.3), "n", size=1)
            sheet.marks["number of repeats at that size"] = mark(letter, markeredgecolor="none")
        if len(beyond := rows[rows["more_than"]]):
            colors = beyond["cue"].map(look["palette"]).tolist()
            fits.scatter(
                beyond["parameters"], beyond["preference"], 700, colors, marker=Path(_ARROW), linewidth=0.7
            )
            sheet.marks["more than the widest tried"] = mark(Path(_ARROW - (0.5, 0)), markersize=8)
        each = look | {"units": "repeat", "estimator": None, "dashes": False, "linewidth": 0.8}
        sns.lineplot(widths, x="parameters", y="test_accuracy", markeredgewidth=0, ax=test, **each)
        sns.lineplot(
            of_dataset(dataset, description), x="pictures", y="nats", ax=length, **each | {"markers": False}
        )

        fits.set(title=_correlation(repeats), xlabel="parameters that fit the cue, at most")
        _parameter_axes(fits, sizes, "accuracy after diagonal training")
        fits.set_ylim(top=1.16)  # Room for a count over a marker at 100%.
        _parameter_axes(test, sizes, "test accuracy")
        test.set_title("learned, or memorised?")
        length.set(title="description length", xlabel="images seen", ylabel="summed loss (nats)")
        for axis in (length.xaxis, length.yaxis):
            axis.set_major_formatter(EngFormatter(sep=""))
        names = {cue: _named(cue, own) for cue, own in by_cue.items()}
        sheet.legend({name: mark(**style.look(dataset, cue), linestyle="-") for cue, name in names.items()})
        name_faults(sheet, repeats)
    return sheet.finished()


def _band_ratio(sizes: np.ndarray) -> float:
    """The ratio between the two edges of the band that stands for one size."""
    return np.min(sizes[1:] / sizes[:-1], initial=_USUAL_STEP) ** _SHARE_OF_STEP


def _side_by_side(rows: pd.DataFrame, cues: list[str], sizes: np.ndarray) -> pd.DataFrame:
    """Widths come in doublings, so cues would hide each other. Each has its own place in its size's band."""
    places = rows["cue"].map(cues.index) - (len(cues) - 1) / 2
    return rows.assign(parameters=rows["parameters"] * _band_ratio(sizes) ** (places / len(cues)))


def _count_repeats(ax: Axes, rows: pd.DataFrame, font_size: float) -> None:
    """Write over each cue's markers how many there are. Repeats often agree, and so hide each other."""
    for _, stacked in rows.groupby(["cue", "parameters"], sort=False):
        top = (stacked["parameters"].iloc[0], stacked["preference"].max())
        ax.annotate(str(len(stacked)), top, (0, 4), textcoords="offset points", ha="center", size=font_size)


def _named(cue: str, repeats: pd.DataFrame) -> str:
    papers = repeats["paper"].iloc[0]
    name = shortened(cue) if pd.isna(papers) else f"{shortened(cue)} (paper: {papers})"
    return with_failures(name, controls.tally(repeats), ", ")


def _correlation(summary: pd.DataFrame) -> str:
    repeats = summary.drop_duplicates("repeat")
    repeats = repeats.assign(failed_control=repeats.get("correlation_failed", repeats.get("failed_control")))
    mean = controls.passed(repeats)["rank_correlation"].mean()
    title = (
        "no rank correlation, as one side is level"
        if pd.isna(mean)
        else f"mean rank correlation {mean:.2f}".replace("-", "−")
    )
    return with_failures(title, controls.tally(repeats))


def _parameter_axes(ax: Axes, sizes: np.ndarray, label: str) -> None:
    """A tick and a grey band for each size that was tried."""
    to_edge = _band_ratio(sizes) ** 0.5
    for size in sizes:
        ax.axvspan(size / to_edge, size * to_edge, color="0.95", linewidth=0, zorder=0)
    ax.set(xscale="log", xlim=(sizes.min() / 1.8, sizes.max() * 2.6), xticks=sizes)
    ax.xaxis.set(major_formatter=EngFormatter(places=1, sep=""), minor_locator=NullLocator())
    accuracy_axis(ax, label)
