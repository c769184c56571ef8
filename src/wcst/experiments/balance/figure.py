"""Opportunity beside choice, cue by cue."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from wcst.experiments import controls
from wcst.experiments.marks import name_unlearned, with_failures
from wcst.figures.panels import of_dataset, seed_bars, strips
from wcst.figures.sheet import Sheet, name_ticks
from wcst.figures.style import Style

TITLE = "Opportunity beside choice"
CAPTION = (
    "Opportunity is how much each cue tells about the label, as normalised mutual information (NMI): in the "
    "data as it comes, where one cue may be the label and then has no bar, and on the diagonal, where a "
    "perfect cue scores 1. Choice, shown unless the study is a sweep, is which cue the models took, with "
    "seeds as dots and whiskers of ± σ. If the data has a split of its own, as it comes means its training "
    "rows."
)

_PARTS = {"as it comes": "0.25", "diagonal": "0.7"}


def draw(style: Style, summary: pd.DataFrame, preference: pd.DataFrame | None = None) -> Figure:
    sheet, diagonals = Sheet(style), summary[(summary["part"] == "diagonal") & (summary["origin"] == "cue")]
    sheet.marks["as it comes"] = Patch(color=_PARTS["as it comes"])
    sheet.marks["on the diagonal"] = Patch(color=_PARTS["diagonal"])
    models = [] if preference is None else preference["architecture"].unique().tolist()
    palette = dict(zip(models, sns.color_palette("crest", len(models)), strict=True))
    sheet.marks |= {sheet.style.architecture(name): Patch(color=color) for name, color in palette.items()}
    first_set = diagonals.groupby("dataset")["cue_set"].transform("first")
    for dataset, rows in strips(sheet, diagonals[diagonals["cue_set"] == first_set], by_set=True):
        cues = [cue for cue in style.cues[dataset] if cue in set(rows["factor"])]
        axes = sheet.panels([1, 1] if models else [1], 0.12 * max(3, len(models)) * len(cues), sharey=True)
        _opportunity(axes[0], of_dataset(dataset, summary[summary["part"] == "as it comes"]), rows, cues)
        if preference is not None:
            runs = of_dataset(dataset, preference[preference["cue_set"] == rows["cue_set"].iloc[0]])
            if len(runs):
                colors = {"hue": "architecture", "palette": palette, "dodge": True}
                seed_bars(sheet, axes[1], controls.learned_runs(runs), "measure", order=cues, **colors)
            axes[1].set_title(_choice_title(style, runs))
            name_unlearned(sheet, runs)
        name_ticks(axes[0].yaxis, cues)
    return sheet.finished()


def _choice_title(style: Style, runs: pd.DataFrame) -> str:
    lines = ["Choice"]
    for name, rows in runs.groupby("architecture", sort=False):
        if (tally := controls.tally_runs(rows)).failed:
            lines.append(with_failures(style.architecture(str(name)), tally, between=": "))
    return "\n".join(lines)


def _opportunity(ax: Axes, raw: pd.DataFrame, diagonal: pd.DataFrame, cues: list[str]) -> None:
    both, label = pd.concat([raw, diagonal]), raw["label"].iloc[0]
    bars = {"hue": "part", "hue_order": list(_PARTS), "palette": _PARTS, "dodge": True, "legend": False}
    sns.barplot(both, x="nmi", y="factor", order=cues, orient="y", errorbar=None, ax=ax, **bars)
    ax.bar_label(ax.containers[0], fmt="{:.2f}", padding=2, size="small")  # type: ignore[arg-type]
    if label in cues:
        ax.text(0.02, cues.index(label) - 0.2, "is the label", va="center", size="small", style="italic")
    ax.set(title="Opportunity", xlabel="NMI with the label", xticks=[0, 0.5, 1])
    ax.set_xlim(0, 1.35 if (raw.loc[raw["factor"].isin(cues), "nmi"] > 0.75).any() else 1.05)
