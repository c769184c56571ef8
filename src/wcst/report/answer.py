"""The study's answer in plain words."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from wcst.claims.criteria import HOLDS, Check
from wcst.ranking import is_top, ranked
from wcst.titles import architecture_title

_LEARNED = 2 / 3


@dataclass
class Answer:
    """About one data set. `choices` has a heading for each cue set, and a sentence for each architecture."""

    title: str
    headline: str = ""
    choices: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def answer(dataset: dict[str, Any], tables: dict[str, pd.DataFrame]) -> Answer:
    own = {
        name: rows
        for name, table in tables.items()
        if len(rows := table[table["dataset"] == dataset["name"]])
    }
    found = Answer(dataset["title"] or dataset["name"])
    if "preference" in own:
        for cue_set, runs in own["preference"].groupby("cue_set", sort=False):
            by_model = {
                architecture_title(str(name)): rows.pivot(index="seed", columns="measure", values="accuracy")
                for name, rows in runs.groupby("architecture", sort=False)
            }
            cues = [cue for cue in runs["measure"].unique() if cue != "diagonal"]
            heading = f"When {_listed(cues)} {'both' if len(cues) == 2 else 'all'} give the label"
            heading += f" ({cue_set})" * (heading in found.choices)
            found.choices[heading] = [_choice(name, scores) for name, scores in by_model.items()]
            found.headline = found.headline or _headline(
                by_model, dataset["label"] if dataset["label"] in cues else None
            )
    if "counterexamples_summary" in own:
        found.notes.append(_remedy(own["counterexamples_summary"].iloc[0]))
    if "balance_summary" in own:
        found.notes.append(_opportunity(own["balance_summary"]))
    if "solutions_summary" in own and (short := (~own["solutions_summary"]["converged"]).sum()):
        total = len(own["solutions_summary"])
        found.notes.append(f"{short} of the {total} single-cue solutions did not converge, and are marked.")
    return found


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _headline(by_model: dict[str, pd.DataFrame], label: str | None) -> str:
    choosers: dict[str, list[str]] = {}
    for name, scores in by_model.items():
        means = scores.mean().to_dict()
        top = ranked(means)[0]
        choosers.setdefault(top if is_top(top, means) else "no one cue", []).append(name)
    sentence = "; ".join(f"{_listed(names)} chose {cue}" for cue, names in choosers.items()) + "."
    if label is None:
        return sentence
    if list(choosers) == [label]:
        return f"{sentence} That is your label."
    return (
        f"{sentence} Your label is {label}: where it comes with another cue, a model may learn that instead."
    )


def _choice(name: str, scores: pd.DataFrame) -> str:
    means = scores.mean()
    first, second = ranked(means.to_dict())[:2]
    lead = Check("lead", (100 * (scores[first] - scores[second])).tolist(), low=0, strict=True)
    if len(scores) < 2:
        surely = "One run cannot say how sure that is."
    else:
        start, end = lead.interval
        verdict = "The lead is clear" if lead.verdict == HOLDS else "The lead is not certain"
        surely = f"{verdict}: {start:.1f} to {end:.1f} points (95% interval, {len(scores)} seeds)."
    if means["diagonal"] < _LEARNED:
        surely += f" It scores only {means['diagonal']:.0%} where the cues agree, so it has learned little."
    return f"{name} scores {means[first]:.0%} on {first}, then {means[second]:.0%} on {second}. {surely}"


def _remedy(row: pd.Series) -> str:
    model, target = architecture_title(row["architecture"]), row["target"]
    pictures, total = row["pictures"], row["total"]
    amount = f"{pictures:,} of the {total:,} training pictures ({pictures / total:.1%})"
    if row["more_than"]:
        return f"{model} does not turn to {target} even when {amount} are counterexamples."
    if row["share"] == 0:
        return f"{model} needs no counterexamples to follow {target}."
    return f"To break the shortcut: {model} follows {target} once {amount} are counterexamples."


def _opportunity(summary: pd.DataFrame) -> str:
    raw = summary[summary["part"] == "as it comes"].sort_values("adjusted", ascending=False, kind="stable")
    strong = [
        f"{row.factor} ({row.adjusted:.2f})"
        for row in raw[raw["stands_out"] & (raw["adjusted"] >= 0.005)].head(3).itertuples()
    ]
    start = f"In the data as it comes, {raw['label'].iloc[0]} goes"
    if not strong:
        return f"{start} with no other factor to speak of."
    return f"{start} most with {_listed(strong)}, on a scale from 0 (chance) to 1 (fixed by it)."
