"""Every cue's accuracy after training on the diagonal (the paper's Figures 3 and B.1)."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from wcst.figures.panels import FAILED, accuracy_axis, bands, name_ticks, panels, seed_bar
from wcst.figures.style import Style
from wcst.tables import controls
from wcst.titles import architecture_title


def draw(style: Style, table: pd.DataFrame, splits: pd.DataFrame, without_dominant: bool) -> Figure:
    shown = table[(table["cue_set"] == "without_dominant") == without_dominant]
    figure, strips = bands(style, shown, 2.3, by_set=True)
    for strip, dataset, rows in strips:
        facts = splits[(splits["dataset"] == dataset) & (splits["cue_set"] == rows["cue_set"].iloc[0])]
        classes = facts.loc[facts["fact"] == "class", "label"].nunique()
        for ax, architecture, runs in panels(strip, rows, "architecture"):
            measures = runs["measure"].unique().tolist()
            for place, measure in enumerate(measures):
                seeds = runs.loc[runs["measure"] == measure, "accuracy"]
                seed_bar(ax, place, seeds, color=style.color(dataset, measure))
            name_ticks(ax, measures, room=90 // rows["architecture"].nunique())
            accuracy_axis(ax, 1 / classes)
            count = runs["seed"].nunique()
            ax.set_title(f"{architecture_title(architecture)}, {count} seed{'s' * (count > 1)}")
            if controls.of_models(runs):
                ax.set_xlabel(
                    "Control failed: it has not learned\nits task, so this decides nothing.", color=FAILED
                )
        if residue := _residue(facts, style.cues[dataset]):
            strip.supxlabel(textwrap.fill(residue, 125), size="small")
    return figure


def _residue(facts: pd.DataFrame, cues: list[str]) -> str:
    """How far the cues outside the set still follow the label."""
    sentences = []
    residues = facts[facts["fact"].str.startswith("residue") & facts["cue"].isin(cues)]
    for (fact, cue, name), rows in residues.groupby(["fact", "cue", "name"], sort=False):
        if fact == "residue mean":
            sentences.append(f"mean {cue} is {', '.join(f'{value:.3g}' for value in rows['value'])}")
        else:
            sentences.append(f"{cue} is {name} in {', '.join(f'{value:.0%}' for value in rows['value'])}")
    return f"By label on the diagonal, {'; '.join(sentences)}." if sentences else ""
