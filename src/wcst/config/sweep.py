"""A sweep: the study at every combination of some keys' values, and which runs those points share."""

import itertools
import json
import math
import re
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from wcst.config.base import first_problem, merge
from wcst.config.schema import Config
from wcst.config.subject import Subject
from wcst.data.users_code import is_reference
from wcst.errors import KeyProblem, suggestion
from wcst.files import digest

MOST_POINTS = 1000
_OF_SPLITS, _OF_RUNS = ("split", "datasets"), ("architectures", "preference", "precision")
_OF_A_DATASET = ("cue_sets", "cues", "test_per_cell")


@dataclass(frozen=True, eq=False)
class Point:
    values: dict[str, Any]
    """By key, as tables have them."""
    study: Config


class Sweep:
    """A study without `sweep` has one point, its own. Making a `Sweep` checks every point.

    Each split and run has a name, a piece of its path, that all points which need it share. So no two jobs
    train one model, which the store cannot prevent when they run at once. The study's own name is empty.
    """

    def __init__(self, study: Config) -> None:
        self.own = Point({}, study)
        self.points = list(_points(study)) if study.sweep else [self.own]
        self.keys = list(study.sweep)
        self.split_keys = [key for key in self.keys if key.partition(".")[0] in _OF_SPLITS]
        self.named = {"": self.own}
        """A point for each name."""
        self.models: dict[tuple[str, str, str], list[str]] = {}
        """The keys that bear on each data set, cue set and architecture. One with a single value counts."""
        self._names: dict[tuple[str, ...], dict[Point, str]] = {}
        for dataset in study.run.datasets:
            for cue_set in study.datasets[dataset].sets:
                self._add(dataset, cue_set)
        for key in self.keys:
            if not any(key in keys for keys in self.models.values()):
                raise _refusal(
                    key,
                    "its values change no preference run, so every point would be the same. Check that "
                    "the study runs what it names, and that no other setting overrides it.",
                )

    def name(self, point: Point, dataset: str, cue_set: str, *architecture: str) -> str:
        """Of a point's split or, with an architecture, of its runs."""
        return self._names[dataset, cue_set, *architecture][point]

    def bearing(self) -> list[dict[str, Any]]:
        """`models`, as a figure takes them."""
        return [Subject(self.own.study, *each).labels | {"keys": keys} for each, keys in self.models.items()]

    def predictivities(self) -> list[dict[str, str]]:
        """The `key`, `dataset`, `cue_set` and `cue` of each swept predictivity."""
        return self._swept_for_cues("datasets.{dataset}.cue_sets.{cue_set}.predictivity.{cue}")

    def strengths(self) -> list[dict[str, str]]:
        """The same for each swept strength of a painted cue, in each cue set that has it."""
        return self._swept_for_cues("datasets.{dataset}.cues.{cue}.strength")

    def _swept_for_cues(self, pattern: str) -> list[dict[str, str]]:
        study = self.own.study
        found = []
        for dataset in study.run.datasets:
            for name, cue_set in study.datasets[dataset].sets.items():
                for cue in cue_set.cues:
                    about = {"dataset": dataset, "cue_set": name, "cue": cue}
                    key = pattern.format(**about)
                    if len(study.sweep.get(key, ())) > 1:
                        found.append({"key": key, **about})
        return found

    def _add(self, dataset: str, cue_set: str) -> None:
        makers = self._makers(_split_settings, dataset, cue_set)
        self._names[dataset, cue_set] = self._name_all(makers, self.split_keys)
        for name in self.own.study.run.architectures:
            makers = self._makers(_run_settings, *(model := (dataset, cue_set, name)))
            self.models[model] = [key for key in self.keys if self._bears_on(key, makers)]
            self._names[model] = self._name_all(makers, self.models[model])

    def _makers(self, settings: Callable[..., Any], *about: str) -> dict[Point, Point]:
        """For each point, the first that has the same settings, or the study itself."""
        first: dict[str, Point] = {}
        points = dict.fromkeys([self.own, *self.points])
        return {point: first.setdefault(digest(settings(point.study, *about)), point) for point in points}

    def _bears_on(self, key: str, makers: dict[Point, Point]) -> bool:
        """Whether two points that differ only in this key have different runs."""
        seen: dict[Hashable, Point] = {}
        for point in self.points:
            others = tuple(value for other, value in point.values.items() if other != key)
            if seen.setdefault(others, makers[point]) is not makers[point]:
                return True
        return len(self.own.study.sweep[key]) == 1

    def _name_all(self, makers: dict[Point, Point], keys: list[str]) -> dict[Point, str]:
        """By the values of just these keys, so that a new value of another moves nothing."""
        names = {self.own: ""}
        for maker in (maker for maker in dict.fromkeys(makers.values()) if maker is not self.own):
            values = {key: maker.values[key] for key in keys}
            words = "_".join(
                re.sub(r"[^A-Za-z0-9.]+", "-", str(each)).strip("-.") for each in values.values()
            )
            names[maker] = f"at_{words[:40]}_{digest(values)[:8]}"
            self.named[names[maker]] = maker
        return {point: names[maker] for point, maker in makers.items()}


_SWEEPS: dict[int, Sweep] = {}


def sweep_of(study: Config) -> Sweep:
    """Made once for each study, since checking many points takes seconds."""
    if id(study) not in _SWEEPS:
        _SWEEPS[id(study)] = Sweep(study)  # It holds the study, so no other object gets that id.
    return _SWEEPS[id(study)]


def _split_settings(study: Config, dataset: str, cue_set: str) -> list[Any]:
    """All that the `diagonal` and `test` of a split depend on."""
    data = study.datasets[dataset]
    sizes = study.section("split", "seed", "train_share", "diagonal_size", "vary")
    return [
        sizes,
        data.sets[cue_set].settings,
        data.rules_for_split(data.sets[cue_set].cues),
        data.test_per_cell,
    ]


def _run_settings(study: Config, dataset: str, cue_set: str, name: str) -> list[Any]:
    """All that a preference run depends on, but for its seed."""
    subject = Subject(study, dataset, cue_set, name)
    chosen = subject.architecture
    model = chosen.model_dump(
        include={"model", "options", "size", "mean", "std", "trained", "weights", "files", "frozen"}
    )
    optimizer = chosen.preference_training | ({} if chosen.optimizer == "sgd" else {"momentum": 0})
    training = [optimizer, study.section("preference") | {"epochs": subject.epochs}, study.precision]
    return [_split_settings(study, dataset, cue_set), model, None if chosen.trained else training]


def _points(study: Config) -> Iterator[Point]:
    if not study.runs("preference") or study.audit.model:
        raise KeyProblem("sweep", "it varies the preference test. Put `preference` in run.experiments.")
    if (count := math.prod(map(len, study.sweep.values()))) > MOST_POINTS:
        raise KeyProblem(
            "sweep", f"its values make {count:,} combinations, and the limit is {MOST_POINTS:,}. List fewer."
        )
    content: dict[str, Any] = study.model_dump() | {"sweep": {}}
    # What the other experiments ask of a study does not hold for a point, at which they do not run.
    content["run"]["experiments"] = ["preference"]
    paths = {key: _path(key, content) for key in study.sweep}
    for key, other in itertools.permutations(paths, 2):
        if paths[key][: len(paths[other])] == paths[other]:
            raise _refusal(key, f"it lies inside {other}, which is swept too. Keep one of the two.")
    combinations = [dict(zip(paths, each, strict=True)) for each in itertools.product(*study.sweep.values())]
    studies = [_checked(study, content, paths, values) for values in combinations]
    columns = {key: _column([_read(each, path) for each in studies]) for key, path in paths.items()}
    for key, column in columns.items():
        if len(set(column)) < len(study.sweep[key]):
            raise _refusal(key, "two of its values mean the same. Remove one.")
    for place, each in enumerate(studies):
        yield Point({key: column[place] for key, column in columns.items()}, each)


def _path(key: str, content: dict[str, Any]) -> list[str]:
    """The keys that a dotted one leads through. A user's name may itself hold dots."""
    path, rest, here = list[str](), key, content
    while rest:
        fitting = [name for name in here if f"{rest}.".startswith(f"{name}.")]
        if not fitting and path in ([], ["architectures"], ["datasets"]):
            word = rest.partition(".")[0]
            raise _refusal(key, f"there is no {'.'.join([*path, word])}. {suggestion(word, here)}")
        name = max(
            fitting, key=len, default=rest if path[-1:] == ["predictivity"] else rest.partition(".")[0]
        )
        inner = here.get(name)
        path, rest, here = [*path, name], rest[len(name) + 1 :], inner if isinstance(inner, dict) else {}
    of_the_data = path[0] == "datasets" and "".join(path[2:3]) not in _OF_A_DATASET
    if path[0] not in (*_OF_SPLITS, *_OF_RUNS) or of_the_data:
        raise _refusal(
            key,
            "only the preference test's training, models and splits can be swept: `architectures`, "
            "`preference`, `precision`, `split`, and a data set's `cues`, `cue_sets` and `test_per_cell`. "
            "For anything else, run two studies and `wcst compare` them.",
        )
    return path


def _checked(
    study: Config, content: dict[str, Any], paths: dict[str, list[str]], values: dict[str, Any]
) -> Config:
    where = ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    for key, value in values.items():
        content = _replaced(content, paths[key], value)
    try:
        point = Config.model_validate(content)
    except ValidationError as error:
        raise KeyProblem("sweep", f"at {where}: {': '.join(first_problem(error))}") from None
    for name in study.run.datasets:
        own, there = study.datasets[name], point.datasets[name]
        prepared_alike = there.kind != "table" or there.layout == own.layout
        if (
            list(there.sets) != list(own.sets)
            or set(there.cue_names) - set(own.cue_names)
            or not prepared_alike
        ):
            raise KeyProblem(
                "sweep",
                f"at {where}: {name} would have other cue sets or cues than the study prepares. Give the "
                "study itself a cue set with each cue, and `values` or `edges` where those are swept.",
            )
    return point


def _replaced(content: Any, path: list[str], value: Any) -> Any:
    """A mapping merges, as it does in a later study file."""
    if not path:
        return merge(content, value) if isinstance(content, dict) and isinstance(value, dict) else value
    section = content if isinstance(content, dict) else {"function": content} if is_reference(content) else {}
    return section | {path[0]: _replaced(section.get(path[0]), path[1:], value)}


def _read(found: Any, path: list[str]) -> Any:
    """A value as the schema has understood it."""
    for name in path:
        found = found[name] if isinstance(found, dict) else getattr(found, name)
    return to_jsonable_python(found)


def _column(values: list[Any]) -> list[Any]:
    """Numbers, or truth values, stay so. Anything else is text, which a table can hold and group by."""
    kinds = set(map(type, values))
    if kinds <= {int, float} or kinds == {bool}:
        return values
    return [value if isinstance(value, str) else json.dumps(value, ensure_ascii=False) for value in values]


def _refusal(key: str, problem: str) -> KeyProblem:
    return KeyProblem("sweep", f"{key}: {problem}")
