"""The study's answer in plain words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from wcst.auditing.report.wording import skipped_share
from wcst.experiments import controls
from wcst.experiments.controls import joined
from wcst.experiments.points import Point, in_words, points, rows_at, swept_keys
from wcst.experiments.sweep import summary as sweep_summary
from wcst.figures.titles import architecture_title, listed
from wcst.results.report.cells import Reading, Run, read_cells
from wcst.results.report.choice import Choice

CROSSINGS = ("predictivity_summary", "strength_summary")
_MOST_POINTS_NAMED = 3


@dataclass
class Answer:
    """About one data set. `choices` has a heading for each cue set, and a sentence for each architecture."""

    title: str
    headline: str = ""
    choices: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def answer(
    dataset: dict[str, Any],
    tables: dict[str, pd.DataFrame],
    runs: Sequence[Run] = (),
    titles: Mapping[str, str] | None = None,
) -> Answer:
    titles = titles or {}
    own = {
        name: rows.replace({"architecture": titles}) if titles else rows
        for name, table in tables.items()
        if len(rows := table[table["dataset"] == dataset["name"]])
    }
    runs = [replace(run, architecture=titles.get(run.architecture, run.architecture)) for run in runs]
    found = Answer(dataset["title"] or dataset["name"])
    if "datasets" in own:
        counts = own["datasets"].set_index("what")["count"]
        reasons = {
            what.removeprefix("skipped: "): n for what, n in counts.items() if what.startswith("skipped: ")
        }
        found.warnings += skipped_share(reasons, counts["found"])
    if "preference" in own:
        for cue_set, scores in own["preference"].groupby("cue_set", sort=False):
            mine = [run for run in runs if (run.dataset, run.cue_set) == (dataset["name"], cue_set)]
            headlines = [
                _add_cue_set(found, str(cue_set), point, rows, dataset, mine, own)
                for point, rows in points(scores)
            ]
            if not found.headline:
                crossings = [own[name] for name in CROSSINGS if name in own]
                said = headlines[0] if len(headlines) == 1 else _over_points(scores)
                found.headline = (_crossings(crossings) or said) + _untested(scores, dataset["label"], own)
    if "counterexamples_summary" in own:
        found.notes.append(_remedy(own["counterexamples_summary"].iloc[0]))
    if "balance_summary" in own:
        found.notes.append(_opportunity(own["balance_summary"]))
    if "solutions_summary" in own and (short := (~own["solutions_summary"]["converged"]).sum()):
        total = len(own["solutions_summary"])
        found.notes.append(f"{short} of the {total} single-cue solutions did not converge, and are left out.")
    return found


def _add_cue_set(
    found: Answer,
    cue_set: str,
    point: Point,
    scores: pd.DataFrame,
    dataset: dict[str, Any],
    runs: list[Run],
    own: dict[str, pd.DataFrame],
) -> str:
    """Add the choices at one point of the sweep, if there is one, and return their headline."""
    choices = {
        str(name): Choice(architecture_title(str(name)), rows)
        for name, rows in scores.groupby("architecture", sort=False)
    }
    cues = [cue for cue in scores["measure"].unique() if cue != "diagonal"]
    label = dataset["label"] if dataset["label"] in cues else None
    facts = rows_at(own["splits"], {"cue_set": cue_set, **point}) if "splits" in own else None
    counted = [
        run for run in runs if run.point == point and run.seed in choices[run.architecture].by_seed.index
    ]
    has_configs_pairing = all(choice.has_configs_pairing for choice in choices.values())
    readings = read_cells(counted, label, facts, has_configs_pairing) if counted else {}

    heading = _heading(cues, facts, point)
    if heading in found.choices:
        heading += f" ({cue_set})"
    found.choices[heading] = []
    warnings = []
    for choice in choices.values():
        reading = readings.get(choice.name)
        # A model that came trained never saw the diagonal, so which classes meet there says nothing of it.
        sentences = [] if reading and reading.scored and label else [choice.in_words()]
        if reading:
            sentences.append(reading.sentence)
            warnings += reading.warnings
        found.choices[heading].append(" ".join(filter(None, sentences)))
    if any(choice.has_one_pairing for choice in choices.values()):
        warnings.append(_one_pairing(cues, dataset.get("varies_pairing", False)))
    found.warnings = list(dict.fromkeys([*found.warnings, *warnings]))
    return _headline(list(choices.values()), label, readings)


def _one_pairing(cues: list[str], was_to_vary: bool) -> str:
    why = (
        "the data has too few images for another, or the seeds happen to share it"
        if was_to_vary
        else "`split.vary` leaves it fixed"
    )
    return (
        f"Every seed had the same pairing of the classes of {listed(cues)}, since {why}. Another pairing may "
        "give another answer, and the intervals leave that out."
    )


def _heading(cues: list[str], facts: pd.DataFrame | None, point: Point) -> str:
    heading = f"When {listed(cues)} {'both' if len(cues) == 2 else 'all'} give the label"
    if facts is not None and len(shares := facts[facts["fact"] == "predictivity"]):
        each = [f"{row.cue} on {100 * row.value:.3g}%" for row in shares.itertuples()]
        heading = f"When the label is given by {listed(each, most=len(each))} of the training images"
    return f"At {in_words(point)}: w{heading[1:]}" if point else heading


def _over_points(scores: pd.DataFrame) -> str:
    """A sentence for each architecture: what it chose, and where in the sweep."""
    said = []
    for name, rows in scores.groupby("architecture", sort=False):
        places: dict[str, list[str]] = {}
        for point, runs in points(rows):
            chosen = Choice(str(name), runs).chosen
            outcome = f"chose {chosen}" if chosen else "had no cue significantly ahead"
            if not controls.tally_runs(runs).decides:
                outcome = "too often failed to learn its task"
            places.setdefault(outcome, []).append(in_words(point, str(name), " with "))
        total = sum(map(len, places.values()))
        clauses = [f"{outcome} at {_which(where, total)}" for outcome, where in places.items()]
        said.append(f"{architecture_title(str(name))} {'; '.join(clauses)}.")
    return " ".join(said)


def _which(where: list[str], total: int) -> str:
    if len(where) == total:
        return f"all {total} points of the sweep"
    return listed(where) if len(where) <= _MOST_POINTS_NAMED else f"{len(where)} of the {total} points"


def _untested(scores: pd.DataFrame, label: str | None, own: dict[str, pd.DataFrame]) -> str:
    cues = scores["measure"].unique().tolist()
    if label in cues and (factors := _strong_factors(own.get("balance_summary"), but=cues)):
        return f" Not tested, though going with {label} in your data: {listed(factors)}."
    return ""


def _crossings(summaries: list[pd.DataFrame]) -> str:
    """A sentence for each architecture."""
    clauses: dict[str, list[str]] = {}
    for summary in summaries:
        first = architecture_title(summary["architecture"].iloc[0])
        for row in summary.to_dict("records"):
            clause = sweep_summary.in_words(row)
            if shift := sweep_summary.with_interval(row, "shift"):
                clause += f", which is {shift} against {first}"
            if point := {key: row[key] for key in swept_keys(summary) if key != row["key"]}:
                clause = f"at {in_words(point, row['architecture'])} {clause}"
            if summary["cue_set"].nunique() > 1:
                clause = f"in {row['cue_set']} {clause}"
            if fault := joined([row["failed_control"]]):
                clause += f", but {fault}, so this decides nothing"
            clauses.setdefault(architecture_title(row["architecture"]), []).append(clause)
    said = [f"{name} {'; '.join(own)}." for name, own in clauses.items()]
    has_interval = any(summary["crossing_low"].notna().any() for summary in summaries)
    return " ".join(said + ["Intervals are 95%, over the seeds."] * has_interval)


def _headline(choices: list[Choice], label: str | None, readings: dict[str, Reading]) -> str:
    choosers: dict[str, list[str]] = {}
    undecided, guessing, unlearned, came_trained = [], [], [], []
    for choice in choices:
        reading = readings.get(choice.name)
        if reading and reading.scored and label:
            came_trained.append(reading.sentence)
        elif reading and reading.at_chance:
            guessing.append(choice.name)
        elif not controls.tally_runs(choice.runs).decides and not (reading and reading.scored):
            unlearned.append(choice.name)
        elif choice.chosen:
            choosers.setdefault(choice.chosen, []).append(choice.name)
        else:
            undecided.append(choice.name)

    said = []
    if choosers:
        said.append("; ".join(f"{listed(names)} chose {cue}" for cue, names in choosers.items()) + ".")
    if label and list(choosers) == [label]:
        said += _on_choosing_the_label([readings[name] for name in choosers[label] if name in readings])
    elif label and choosers:
        said.append(
            f"Your label is {label}: where it comes with another cue, a model may learn that instead."
        )
    if undecided:
        said.append(f"For {listed(undecided)}, no one cue is significantly ahead.")
    if unlearned:
        said.append(f"Too many runs of {listed(unlearned)} have not learned their task to tell.")
    if guessing:
        said.append(f"{listed(guessing)} did no better than chance, even where the cues agree.")
    return " ".join([*said, *came_trained])


def _on_choosing_the_label(readings: list[Reading]) -> list[str]:
    """The top cue can be the label while another still sways the model, so the worst reading follows."""
    if not readings:
        return []
    worst = max(readings, key=lambda reading: reading.concern)
    return [
        "That is your label, but it is no all-clear." if worst.concern else "That is your label.",
        worst.sentence,
    ]


def _remedy(row: pd.Series) -> str:
    model, target = architecture_title(row["architecture"]), row["target"]
    pictures, total = row["pictures"], row["total"]
    if fault := joined([row.get("failed_control")]):
        return f"What would break {model}'s shortcut is not known, since {fault}."
    amount = f"{pictures:,} of the {total:,} training images ({pictures / total:.1%})"
    if row["more_than"]:
        seeds = "" if row.get("share_short", row["share"]) == row["share"] else " in every seed"
        return f"{model} does not turn to {target}{seeds} even when {amount} are counterexamples."
    if row["share"] == 0:
        return f"{model} needs no counterexamples to follow {target}."
    if pd.isna(short := row.get("pictures_short")):
        return f"To break the shortcut, {model} needs at most {amount} to be counterexamples for {target}."
    return (
        f"To break the shortcut: {model} turns to {target} with between {short:,.0f} and {pictures:,} "
        f"counterexamples among the {total:,} training images ({short / total:.1%} to "
        f"{pictures / total:.1%})."
    )


def _strong_factors(summary: pd.DataFrame | None, but: Sequence[str] = (), least: float = 0.1) -> list[str]:
    if summary is None:
        return []
    raw = summary[summary["part"] == "as it comes"].sort_values("adjusted", ascending=False, kind="stable")
    raw = raw[raw["stands_out"] & (raw["adjusted"] >= least) & ~raw["factor"].isin(but)]
    return [f"{row.factor} ({row.adjusted:.2f})" for row in raw.head(3).itertuples()]


def _opportunity(summary: pd.DataFrame) -> str:
    start = f"In the data as it comes, {summary.loc[summary['part'] == 'as it comes', 'label'].iloc[0]} goes"
    if not (strong := _strong_factors(summary, least=0.005)):
        return f"{start} with no other factor to speak of."
    return f"{start} most with {listed(strong)}, on a scale from 0 (chance) to 1 (fixed by it)."
