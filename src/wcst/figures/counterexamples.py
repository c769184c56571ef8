"""Every cue's accuracy against the share of counterexamples in the training set."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import accuracy_lines, bands, legend, mark_controls
from wcst.figures.style import Style
from wcst.tables.counterexamples import in_words
from wcst.titles import shortened


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    figure, strips = bands(style, table, 2.4)
    for strip, dataset, rows in strips:
        ax, found = strip.subplots(), summary[summary["dataset"] == dataset].iloc[0]
        counts = rows.groupby("share")["pictures"].first()
        accuracy_lines(
            ax, style, rows.assign(step=counts.index.get_indexer(rows["share"])), "step", [found["target"]]
        )
        ax.set_xticks(
            range(len(counts)), [f"{100 * share:.3g}%\n{count:,}" for share, count in counts.items()]
        )
        ax.set_xlabel(f"share and number of counterexamples, of {found['total']:,} pictures")
        outcome = f"becomes the top cue {in_words(found['share_short'], found['share'])}"
        if found["more_than"]:
            outcome = f"is not yet the top cue at {100 * found['share']:.3g}%"
        ax.set_title(f"{shortened(found['target'])} {outcome}")
        legend(strip)
        mark_controls(strip, summary[summary["dataset"] == dataset])
    return figure
