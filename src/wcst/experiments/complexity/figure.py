"""Each cue's complexity against its accuracy after diagonal training, and two checks on that measure."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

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
    "the widest model tried did not manage. Cues that needed the same width are drawn side by side. Below "
    "left, each width's accuracy on unseen pictures: near chance, it only memorised. Below right, the loss "
    "that each solution had on its batches before it learned from them, summed. Lower is simpler, but the "
    "order can depend on where one stops."
)

_APART = 1.4
_ARROW = np.array([(0, 0), (1, 0), (0.7, 0.2), (1, 0), (0.7, -0.2), (1, 0), (0, 0)])


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame, description: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    sheet.marks["a repeat"] = mark(linestyle="-")
    for dataset, repeats in strips(sheet, summary):
        by_cue = dict(list(repeats.groupby("cue", sort=False)))
        rows = _side_by_side(pd.concat(map(controls.passed, by_cue.values())), list(by_cue))
        (size,), (test, length) = sheet.panels([2], 1), sheet.panels([1, 1], 0.85)
        look, widths = looks(style, rows, "cue"), _side_by_side(of_dataset(dataset, table), list(by_cue))
        sns.scatterplot(rows, x="parameters", y="preference", s=24, linewidth=0.3, zorder=3, ax=size, **look)
        if len(beyond := rows[rows["more_than"]]):
            colors = beyond["cue"].map(look["palette"]).tolist()
            size.scatter(
                beyond["parameters"], beyond["preference"], 700, colors, marker=Path(_ARROW), linewidth=0.7
            )
            sheet.marks["more than the widest tried"] = mark(Path(_ARROW - (0.5, 0)), markersize=8)
        each = look | {"units": "repeat", "estimator": None, "dashes": False, "linewidth": 0.8}
        sns.lineplot(widths, x="parameters", y="test_accuracy", markeredgewidth=0, ax=test, **each)
        sns.lineplot(
            of_dataset(dataset, description), x="pictures", y="nats", ax=length, **each | {"markers": False}
        )

        size.set(title=_correlation(repeats), xlabel="parameters that fit the cue, at most")
        _parameter_axes(size, widths["parameters"], "accuracy after diagonal training")
        _parameter_axes(test, widths["parameters"], "test accuracy")
        test.set_title("learned, or memorised?")
        length.set(title="description length", xlabel="pictures seen", ylabel="summed loss (nats)")
        for axis in (length.xaxis, length.yaxis):
            axis.set_major_formatter(EngFormatter(sep=""))
        names = {cue: _named(cue, own) for cue, own in by_cue.items()}
        sheet.legend({name: mark(**style.look(dataset, cue), linestyle="-") for cue, name in names.items()})
        name_faults(sheet, repeats)
    return sheet.finished()


def _side_by_side(rows: pd.DataFrame, cues: list[str]) -> pd.DataFrame:
    """Widths come in doublings, so cues would hide each other. Each is moved a little along that axis."""
    places = rows["cue"].map(cues.index) - (len(cues) - 1) / 2
    return rows.assign(parameters=rows["parameters"] * _APART ** (places / len(cues)))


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


def _parameter_axes(ax: Axes, parameters: pd.Series, label: str) -> None:
    ax.set(xscale="log", xlim=(parameters.min() / 1.5, parameters.max() * 2.2))
    steps = (1,) if parameters.max() > 30 * parameters.min() else (1, 2, 5)
    ax.xaxis.set(major_locator=LogLocator(subs=steps, numticks=99), major_formatter=EngFormatter(sep=""))
    ax.xaxis.set_minor_formatter(NullFormatter())
    accuracy_axis(ax, label)
