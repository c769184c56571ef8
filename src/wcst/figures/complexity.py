"""Each cue's complexity against its accuracy after diagonal training."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from wcst.figures.panels import accuracy_axis, bands
from wcst.figures.style import Style
from wcst.titles import shortened


def draw(style: Style, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, summary, 2.5)
    for strip, dataset, rows in strips:
        ax, points, names = strip.subplots(), [], []
        for cue, repeats in rows.groupby("cue", sort=False):
            look = style.look(dataset, str(cue))
            points.append(ax.scatter(repeats["parameters"], repeats["preference"], 22, **look))
            paper = repeats["paper"].iloc[0]
            names.append(shortened(cue) + (f" (paper: {paper})" if isinstance(paper, str) else ""))
            for row in repeats[repeats["more_than"]].itertuples():
                arrow = {"arrowstyle": "<-", "color": look["color"]}
                ax.annotate(
                    "",
                    (row.parameters, row.preference),
                    (24, 0),
                    textcoords="offset points",
                    arrowprops=arrow,
                )
        ax.set(xscale="log", xlim=(rows["parameters"].min() / 1.5, rows["parameters"].max() * 2.2))
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=EngFormatter(sep=""))
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.set_xlabel("parameters that memorise the cue: at most this many, or with an arrow more")
        accuracy_axis(ax)
        correlations = rows.groupby("repeat")["rank_correlation"].first()
        listed = ", ".join("none" if pd.isna(value) else f"{value:.2f}" for value in correlations)
        ax.set_title(f"rank correlation by repeat: {listed}")
        ax.legend(points, names, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
