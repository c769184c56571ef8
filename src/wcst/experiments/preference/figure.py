"""Every cue's accuracy after training on the diagonal (the paper's Figures 3 and B.1)."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments.marks import mark_unlearned
from wcst.figures.panels import DASHED, panels, seed_bars, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import architecture_title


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
