"""Every cue's accuracy after training on the diagonal (the paper's Figures 3 and B.1)."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments.marks import mark_unlearned
from wcst.figures.panels import DASHED, panels, seed_bars, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import architecture_title

TITLE = "Which cue is chosen?"
CAPTION = (
    "In training every cue gives the label: always, unless the study sets a lower predictivity for it. Each "
    "bar is the accuracy over all test cells when that cue is taken as the label, so the longest coloured "
    "bar is the cue that the model follows. Grey is the accuracy where the cues agree. Dots are seeds, "
    "whiskers ± σ, and the dashed line is chance."
)


def draw(style: Style, table: pd.DataFrame, splits: pd.DataFrame, without_dominant: bool) -> Figure:
    sheet, shown = Sheet(style), table[(table["cue_set"] == "without_dominant") == without_dominant]
    for dataset, rows in strips(sheet, shown, by_set=True):
        facts = splits[(splits["dataset"] == dataset) & (splits["cue_set"] == rows["cue_set"].iloc[0])]
        classes = facts.loc[facts["fact"] == "class", "label"].nunique()
        for ax, name, runs in panels(sheet, rows, "architecture", 0.7, 0.2 * rows["measure"].nunique()):
            seed_bars(sheet, ax, runs, "measure")
            sheet.marks["chance"] = ax.axvline(1 / classes, **DASHED)
            count = runs["seed"].nunique()
            ax.set_title(f"{architecture_title(name)}\n{count} seed{'s' * (count > 1)}")
        if residue := _residue(facts, style.cues[dataset]):
            sheet.text(residue)
        mark_unlearned(sheet, rows)
    return sheet.finished()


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
