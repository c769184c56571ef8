"""How a study differs from the paper's: in its size, and in its training, cues and sweep."""

import json
from collections.abc import Sequence

from wcst.config.schema import Config
from wcst.config.sweep import Sweep
from wcst.data.users_code import name_of
from wcst.experiments.registry import FURTHER
from wcst.results.departures import scale

_IN_THE_PAPER = {"schedule": "constant", "warmup_epochs": "0"}


def differences(sweep: Sweep, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    """Rows of (key, here, paper). A swept key has a row of its own, in place of any one point's value."""
    own = sweep.own.study
    if "preference" not in experiments or not own.sweep:
        return _rows(own, datasets, experiments)
    at_points = [_rows(point.study, datasets, ["preference"]) for point in sweep.points]
    rows = _rows(own, datasets, [name for name in experiments if name != "preference"])
    rows += [row for row in at_points[0] if row not in rows and all(row in each for each in at_points)]
    return rows + [
        [key, f"swept over {json.dumps(values)}", "not swept"] for key, values in own.sweep.items()
    ]


def scale_note(sweep: Sweep, datasets: Sequence[str], experiments: Sequence[str]) -> str:
    """A figure's footnote. For a sweep it speaks of the point that is nearest to the paper.

    There is none for the user's own data, which the paper did not study.
    """
    study = sweep.own.study
    is_swept = "preference" in experiments and bool(sweep.keys)
    datasets = [name for name in datasets if study.datasets[name].kind != "table"]
    if not datasets:
        return ""
    if is_swept:
        points = [point.study for point in sweep.points]
        study = min(points, key=lambda point: len(_rows(point, datasets, experiments)))

    parts = scale.summed_up(study, datasets, experiments)
    if _schedules(study, experiments):
        parts.append("a changing learning rate")
    if _predictivities(study, datasets, experiments):
        parts.append("cues that miss the label in training")
    if _own_functions(study, experiments):
        parts.append("another way to train")
    if experiments and _painted(study, datasets):
        parts.append("painted cues")
    if is_swept:
        parts.append("the swept settings")
    return f"Unlike the paper: {'; '.join(parts)}." if parts else ""


def _rows(study: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    sizes = scale.differences(study, datasets, experiments)
    return [
        *sizes,
        *_schedules(study, experiments),
        *_own_functions(study, experiments),
        *_predictivities(study, datasets, experiments),
        *_painted(study, datasets),
    ]


def _trained_as_preference_runs(study: Config, experiments: Sequence[str]) -> list[str]:
    names = list(study.run.architectures) if "preference" in experiments else []
    if any(name in FURTHER for name in experiments):
        names.append(study.further.architecture)
    return list(dict.fromkeys(names))


def _own_functions(study: Config, experiments: Sequence[str]) -> list[list[str]]:
    in_the_paper = {"augment": "none", "loss": "cross-entropy", "optimizer": "Adam or SGD"}
    return [
        [f"{name}.{key}", name_of(function), in_the_paper[key]]
        for name in _trained_as_preference_runs(study, experiments)
        for key, function in study.architectures[name].own_functions.items()
    ]


def _painted(study: Config, datasets: Sequence[str]) -> list[list[str]]:
    return [
        [f"{dataset}.cues.{cue}.paint", str(study.datasets[dataset].cues[cue].paint), "none"]
        for dataset in datasets
        for cue in study.datasets[dataset].painted
    ]


def _schedules(study: Config, experiments: Sequence[str]) -> list[list[str]]:
    return [
        [f"{name}.{key}", str(value), _IN_THE_PAPER[key]]
        for name in _trained_as_preference_runs(study, experiments)
        for key, value in study.architectures[name].scheduling.items()
        if key in _IN_THE_PAPER
    ]


def _predictivities(study: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    return [
        [f"{dataset}.{name}.predictivity.{cue}", f"{share:g}", "1"]
        for dataset in datasets
        for name, cue_set in study.datasets[dataset].sets.items()
        if "preference" in experiments or (name == study.further.cue_set and set(experiments) & set(FURTHER))
        for cue, share in cue_set.unreliable.items()
    ]
