"""How a study departs from the paper, whose settings are in paper.yaml: as a table, and as a footnote."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from wcst.config.differences import Difference, differences, shown
from wcst.config.schema import Config
from wcst.config.sweep import Sweep
from wcst.figures.titles import counted, listed
from wcst.results.settings.used import swept_over, used_settings

_PAPERS_SEEDS = 10  # More of them only narrow the intervals.
_WAYS = ("smaller", "larger", "fewer", "more", "other")


@dataclass(frozen=True, eq=False)
class _Entry:
    """One of paper.yaml, which explains the fields."""

    settings: dict[str, Any]
    says: str = ""
    words: dict[str, str] = field(default_factory=dict)
    only_in: str | None = None
    topic: str = ""
    less: str = "other"
    more: str = "other"


_Departures = dict[_Entry, list[Difference]]
"""A difference's `first` value is the study's, and its `second` the paper's."""


def departure_table(sweep: Sweep, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    """Rows of (key, here, paper). A swept key has a row of its own, in place of any one point's value."""
    own = sweep.own.study
    if "preference" not in experiments or not own.sweep:
        return _rows(own, datasets, experiments)
    at_points = [_rows(point.study, datasets, ["preference"]) for point in sweep.points]
    rows = _rows(own, datasets, [name for name in experiments if name != "preference"])
    rows += [row for row in at_points[0] if row not in rows and all(row in each for each in at_points)]
    return rows + [[key, swept_over(values), "not swept"] for key, values in own.sweep.items()]


def footnote(sweep: Sweep, datasets: Sequence[str], experiments: Sequence[str]) -> str:
    """The departures in a few phrases. For a sweep it speaks of the point that is nearest to the paper.

    There is none for the user's own data, which the paper did not study.
    """
    study = sweep.own.study
    datasets = [name for name in datasets if study.datasets[name].kind != "table"]
    if not datasets:
        return ""
    is_swept = "preference" in experiments and bool(sweep.keys)
    if is_swept:
        points = [point.study for point in sweep.points]
        study = min(points, key=lambda point: len(_rows(point, datasets, experiments)))
    phrases = _phrases(_departures(study, datasets, experiments)) + ["the swept settings"] * is_swept
    return f"Unlike the paper: {'; '.join(phrases)}." if phrases else ""


@cache
def _paper() -> list[_Entry]:
    return [_Entry(**entry) for entry in yaml.safe_load(Path(__file__).with_name("paper.yaml").read_bytes())]


def _departures(study: Config, datasets: Sequence[str], experiments: Sequence[str]) -> _Departures:
    here = _as_the_paper_has_them(study, datasets, experiments)
    papers: dict[_Entry, dict[str, Any]] = {entry: {} for entry in _paper()}
    for key, general_key in _general_keys(study, here).items():
        for entry, value in _papers_values(general_key).items():
            if entry.only_in in (None, *experiments) and here[key] not in _alternatives(value):
                papers[entry][key] = value
    return {
        entry: list(differences({key: here[key] for key in values}, values))
        for entry, values in papers.items()
        if values
    }


def _as_the_paper_has_them(
    study: Config, datasets: Sequence[str], experiments: Sequence[str]
) -> dict[str, Any]:
    """The study's settings, but for the few that paper.yaml states otherwise than a study file does."""
    here = used_settings(study, datasets, experiments)
    for name in datasets:
        here[f"datasets.{name}.source"] = "rendered" if study.datasets[name].source == "rendered" else "real"
    if "seeds" in here:
        here["seeds"] = counted(min(len(study.seeds), _PAPERS_SEEDS), "seed")
    return here | {"copies": "removed"} if experiments else here


def _general_keys(study: Config, keys: Iterable[str]) -> dict[str, str]:
    """Each key with a data set's kind or an architecture's model for its name, which may hold dots."""
    kinds = {f"datasets.{name}.": f"datasets.{each.kind}." for name, each in study.datasets.items()}
    kinds |= {
        f"architectures.{name}.": f"architectures.{each.model}." for name, each in study.architectures.items()
    }
    starts = {key: max(filter(key.startswith, kinds), key=len, default="") for key in keys}
    return {key: kinds.get(start, "") + key.removeprefix(start) for key, start in starts.items()}


@cache
def _papers_values(general_key: str) -> dict[_Entry, Any]:
    """The entries that speak of a key, each with the value of its first pattern that fits."""
    values: dict[_Entry, Any] = {}
    for entry in _paper():
        for pattern, value in entry.settings.items():
            if fnmatchcase(general_key, pattern):
                values.setdefault(entry, value)
    return values


def _alternatives(papers: Any) -> list[Any]:
    return sorted(papers, key=shown) if isinstance(papers, set) else [papers]


def _rows(study: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    return [
        [f"{key} in {entry.only_in}" if entry.only_in else key, shown(here), _any_of(papers)]
        for entry, differing in _departures(study, datasets, experiments).items()
        for key, here, papers in differing
    ]


def _any_of(papers: Any) -> str:
    return listed([shown(value) for value in _alternatives(papers)], "or")


def _phrases(departures: _Departures) -> list[str]:
    """Topics that depart in the same way share a phrase, as in "fewer epochs and test images"."""
    said = []
    topics: dict[str, list[str]] = {way: [] for way in _WAYS}
    for entry, differing in departures.items():
        if entry.says:
            here = differing[0].first
            in_words = listed([entry.words[each] for each in here]) if entry.words else here
            said.append(entry.says.format(here=in_words))
        else:
            ways = {_way(entry, each) for each in differing}
            topics[ways.pop() if len(ways) == 1 else "other"].append(entry.topic)
    return said + [f"{way} {listed(named, most=len(named))}" for way, named in topics.items() if named]


def _way(entry: _Entry, difference: Difference) -> str:
    if entry.less == entry.more or isinstance(difference.first, str):
        return "other"
    is_more = _amount(difference.first) > min(map(_amount, _alternatives(difference.second)))
    return entry.more if is_more else entry.less


def _amount(value: float | list[float] | None) -> float:
    """null takes all that there is."""
    if value is None:
        return math.inf
    return sum(value) if isinstance(value, list) else value
