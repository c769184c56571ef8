"""Every cue's accuracy against the share of counterexamples in the training set."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.counterexamples.summary import at_common_shares, in_words
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import accuracy_lines, cue_legend, of_dataset, strips, thick_line
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import shortened

TITLE = "What breaks the shortcut?"
CAPTION = (
    "A share of the training images is replaced by ones on which the cues disagree, labelled by the "
    "target cue (the thick line). The break-even lies between the last share tried at which another cue is "
    "on top and the first at which the target is, and the title's range holds that of every seed. Bands "
    "reach from the lowest seed to the highest. Where the shares span more than a factor of ten, the axis "
    "is logarithmic but for its start at 0."
)


def draw(style: Style, table: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    sheet = Sheet(style)
    sheet.marks["the target cue"] = thick_line()
    for dataset, runs in strips(sheet, table):
        rows = at_common_shares(controls.learned_runs(runs))
        (ax,), found = sheet.panels([2], 1.2), of_dataset(dataset, summary).iloc[0]
        accuracy_lines(sheet, ax, rows, "share", [found["target"]])
        counts, least = rows.groupby("share")["pictures"].max(), rows["share"][rows["share"] > 0].min()
        label = f"share and number of counterexamples, of {found['total']:,} images"
        if counts.index.max() > 10 * least:
            ax.set_xscale("symlog", linthresh=least, linscale=0.4)
            ax.autoscale(axis="x")
            ax.minorticks_off()
            label += f" (logarithmic from {100 * least:.3g}%)"
        ax.set_xticks(counts.index, [f"{100 * share:.3g}%\n{count:,}" for share, count in counts.items()])
        outcome = f"becomes the top cue {in_words(found['share_short'], found['share'])}"
        if found["more_than"]:
            seeds = " in every seed" if found["share_short"] != found["share"] else ""
            outcome = f"is not yet the top cue{seeds} at {100 * found['share']:.3g}%"
        title = f"{shortened(found['target'])} {outcome}"
        ax.set(title=with_failures(title, controls.tally_runs(runs)), xlabel=label)
        cue_legend(sheet, dataset, rows["measure"].unique())
        name_unlearned(sheet, runs)
    return sheet.finished()
