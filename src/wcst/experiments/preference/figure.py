"""Every cue's accuracy after training on the diagonal (the paper's Figures 3 and B.1)."""

import pandas as pd
from matplotlib.figure import Figure

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import DASHED, panels, seed_bars, strips
from wcst.figures.sheet import Sheet
from wcst.figures.style import Style
from wcst.figures.titles import counted

TITLE = "Which cue is chosen?"
CAPTION = (
    "In training every cue gives the label: always, unless the study sets a lower predictivity for it. Each "
    "bar is the accuracy over all test cells when that cue is taken as the label, so the longest colored "
    "bar is the cue that the model follows. Grey is the accuracy where the cues agree. Dots are seeds, "
    "whiskers ± σ, and the dashed line is chance."
)
_SMALL_GAP = 0.1


def draw(style: Style, table: pd.DataFrame, splits: pd.DataFrame, without_dominant: bool) -> Figure:
    sheet, shown = Sheet(style), table[(table["cue_set"] == "without_dominant") == without_dominant]
    for dataset, rows in strips(sheet, shown, by_set=True):
        facts = splits[(splits["dataset"] == dataset) & (splits["cue_set"] == rows["cue_set"].iloc[0])]
        classes = facts.loc[facts["fact"] == "class", "label"].nunique()
        for ax, name, runs in panels(sheet, rows, "architecture", 0.7, 0.2 * rows["measure"].nunique()):
            seed_bars(sheet, ax, controls.learned_runs(runs), "measure")
            sheet.marks["chance"] = ax.axvline(1 / classes, **DASHED)
            tally = controls.tally_runs(runs)
            ax.set_title(
                with_failures(f"{sheet.style.architecture(name)}\n{counted(tally.total, 'seed')}", tally)
            )
        if residue := _residue(facts, style.cues[dataset]):
            sheet.text(residue)
        name_unlearned(sheet, rows)
    return sheet.finished()


def _residue(facts: pd.DataFrame, cues: list[str]) -> str:
    """How far the cues outside the set still follow the label."""
    sentences = []
    residues = facts[facts["fact"].str.startswith("residue") & facts["cue"].isin(cues)]
    for (fact, cue, name), rows in residues.groupby(["fact", "cue", "name"], sort=False):
        low, high = rows["value"].min(), rows["value"].max()
        if fact == "residue mean":
            link = f"may go with the label: its mean is {low:.3g} for one label and {high:.3g} for another"
        else:
            how_far = "hardly goes" if high - low < _SMALL_GAP else "still goes"
            link = (
                f"{how_far} with the label: it is {name} in {low:.0%} of one label's training images, "
                f"and in {high:.0%} of another's"
            )
        sentences.append(f"Here {cue} is no cue, and {link} (seed 0).")
    return " ".join(sentences)
