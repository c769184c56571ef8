"""A study's test cells read as an audit, which sees what the ranking of the cues hides."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions.answers import Answers
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.examination import Context, examine_answers
from wcst.auditing.predictions.order import likely_order
from wcst.auditing.predictions.pull import CLEAR
from wcst.auditing.predictions.result import Result
from wcst.auditing.report.wording import headline
from wcst.auditing.settings import Thresholds
from wcst.figures.titles import architecture_title, listed


@dataclass(frozen=True)
class Run:
    dataset: str
    cue_set: str
    architecture: str
    scored: bool
    """The model came trained."""
    counts: pd.DataFrame
    """How many `pictures` of each test cell got each `predicted` class."""
    point: dict[str, Any] = field(default_factory=dict)
    """Its values of the swept keys."""
    seed: int = 0


@dataclass(frozen=True)
class Reading:
    scored: bool
    at_chance: bool
    """Where the cues agree."""
    sentence: str = ""
    concern: int = 0
    """From 0, where every other cue is clear, to 3, for a shortcut."""
    warnings: list[str] = field(default_factory=list)


def read_cells(
    runs: Sequence[Run], label: str | None, facts: pd.DataFrame, has_configs_pairing: bool = True
) -> dict[str, Reading]:
    """By architecture, for the runs of one cue set. `facts` are its rows of tables/splits.csv."""
    classes = facts[facts["fact"] == "class"].sort_values("label", kind="stable")
    names = {
        cue: np.array(rows["name"].astype(str), object) for cue, rows in classes.groupby("cue", sort=False)
    }
    if label and not has_configs_pairing:
        # Over all pairings a cue's pull would cancel out, so its classes go by the label's that they met.
        paired = np.array([f"the class paired with {name}" for name in names[label]], object)
        names = {cue: own if cue == label else paired for cue, own in names.items()}
    return {
        architecture_title(model): _read([run for run in runs if run.architecture == model], label, names)
        for model in dict.fromkeys(run.architecture for run in runs)
    }


def _read(runs: list[Run], label: str | None, names: dict[str, np.ndarray]) -> Reading:
    cues, model, scored = list(names), architecture_title(runs[0].architecture), runs[0].scored
    seeds = [run.counts.loc[run.counts.index.repeat(run.counts["pictures"])] for run in runs]
    # The seeds share many of their test pictures, so more seeds must not look like more pictures.
    rows = pd.concat([each.assign(picture=range(len(each))) for each in seeds], ignore_index=True)
    agreeing = rows[rows[cues].eq(rows[cues[0]], axis=0).all(axis=1)]
    at_chance = _audit(agreeing, cues[0], agreeing["predicted"].to_numpy(), [], names).at_chance
    if label is None:
        return Reading(scored, at_chance)

    own, said, warnings = list(names[label]), rows["predicted"].to_numpy(), []
    if scored:
        warnings.append(
            f"A model that came trained is scored on {len(own)} classes of each cue, and perhaps on "
            "images that it "
            "was trained on. `wcst audit` takes every class, and your own split."
        )
    if scored and (order := likely_order(Coded(rows[label].to_numpy(), own), Coded(said, own))) is not None:
        said = order[said]
        warnings.append(
            f"The outputs of {model} fit the order "
            f"{listed([own[place] for place in order], most=len(own))}, and the "
            f"sentences here read them so. The figures and tables do not until {label}'s `values` are in "
            "that order."
        )
    found = _audit(rows, label, said, [cue for cue in cues if cue != label], names)
    concerns = (found.cues["verdict"] != CLEAR).any() or found.at_chance, len(found.failing), found.shortcuts
    concern = max(rank for rank, holds in enumerate((True, *concerns)) if holds)
    once = replace(
        found, rows=len(seeds[0]), groups=found.groups.assign(rows=found.groups["rows"] // len(runs))
    )
    return Reading(scored, at_chance, headline(once, model=model), concern, warnings)


def _audit(
    rows: pd.DataFrame, label: str, said: np.ndarray, cues: list[str], names: dict[str, np.ndarray]
) -> Result:
    """The classes are known here, so none of the doubts about a user's table apply."""
    classes = list(names[label])
    answers = Answers(Coded(rows[label].to_numpy(), classes), Coded(said, classes))
    columns = {cue: pd.Series(names[cue][rows[cue]], name=cue) for cue in cues}
    context = Context(columns, {}, None, rows["picture"].to_numpy(), "picture", Thresholds())
    return examine_answers(answers, context)
