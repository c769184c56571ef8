"""A folder of results, opened."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from wcst.csvfile import read_csv
from wcst.data.images import StoredImages
from wcst.data.splits.split import Split, read_split
from wcst.engine.provenance.records import Record, read_record, recorded
from wcst.errors import InputError

if TYPE_CHECKING:
    from torch import nn

At: TypeAlias = Mapping[str, Any] | pd.Series | None
_LABELS = {"dataset": "data set", "cue_set": "cue set", "architecture": "architecture", "seed": "seed"}
_AT_A_POINT = re.compile(r"/at_[^/]*_[0-9a-f]{8}\b")


@dataclass(frozen=True)
class _Result:
    labels: dict[str, Any]
    path: str


def load_study(folder: str | Path) -> "Study":
    """Open a study's results, such as `results/demo`, or an export of them."""
    folder = Path(folder).expanduser()
    if not recorded(folder, "tables/*") and not recorded(folder, "splits/*/*"):
        near = sorted(
            str(path.parent) for place in (folder, Path("results")) for path in place.glob("*/tables")
        )
        way_out = (
            f"Choose from: {', '.join(dict.fromkeys(near))}." if near else "Name a folder like results/demo."
        )
        raise InputError(f"{folder} holds no study's results. {way_out}")
    return Study(folder.absolute())


@dataclass(frozen=True)
class Study:
    """What a study made, exactly as its pipeline had it.

    In a sweep, `at` names a point: by the swept keys' values, or by a row of a table that has them.
    """

    folder: Path

    def table(self, name: str) -> pd.DataFrame:
        """One of `tables/`, such as "preference" or "preference_summary"."""
        name = _one_of("table", str(name).removesuffix(".csv"), self._names("tables", ".csv"))
        return read_csv(self._file(f"tables/{name}.csv"))

    def split(self, dataset: str, cue_set: str, *, seed: int | None = None, at: At = None) -> Split:
        """The split that a seed's preference runs had: by default the seed in `at`, or else the first."""
        if seed is None and at is not None and "seed" in at:
            seed = at["seed"]
        listed = [
            run
            for run in self._runs()
            if (run.labels["dataset"], run.labels["cue_set"]) == (dataset, cue_set)
        ]
        if not listed and not self._swept_keys():  # The splits are made, and nothing is trained yet.
            splits = self._matching(self._on_disk("splits/*/*.csv"), at, dataset=dataset, cue_set=cue_set)
            return self._split(f"splits/{dataset}/{cue_set}/seed{seed}.csv" if seed else splits[0].path)

        runs = self._matching(self._runs(), at, dataset=dataset, cue_set=cue_set)
        if seed is None:
            trained_here = [run for run in runs if Path(run.path).parent.name != "trained"]
            seed = (trained_here or runs)[0].labels["seed"]
        runs = self._matching(runs, None, seed=seed)
        splits = [_Result(run.labels, self._input(run.path, "split")) for run in runs]
        return self._split(self._only(splits, at))

    def model(
        self, dataset: str, cue_set: str, architecture: str, seed: int = 0, *, at: At = None
    ) -> "nn.Module":
        """The model of one preference run, on the CPU and in eval mode."""
        from wcst.results.notebook.models import rebuild

        labels = {"dataset": dataset, "cue_set": cue_set, "architecture": architecture, "seed": seed}
        path = self._only(self._matching(self._runs(), at, **labels), at)
        record, classes = self._record(path), self._split(self._input(path, "split")).classes
        own = Path(path).with_name("weights.safetensors").as_posix()
        return rebuild(
            self.folder, record, classes, self._file(own) if "optimizer" in record["settings"] else None
        )

    def _figure(self, name: str) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
        """The settings that a figure was drawn with, and its tables by role."""
        record = self._record(f"figures/{_one_of('figure', name, self._names('figures', '.png'))}.png")
        # One job draws all of an audit's figures.
        settings = record["settings"].get("figures", {}).get(name, record["settings"])
        inputs = (used for used in record["inputs"] if used["role"] in settings.get("tables", [used["role"]]))
        return settings, {used["role"]: read_csv(self._file(used["path"])) for used in inputs}

    def _split(self, path: str) -> Split:
        return read_split(self._file(path), StoredImages(self._file(self._input(path, "images"))))

    def _runs(self) -> list[_Result]:
        """Those that tables/preference.csv lists. Without a sweep, their folders tell of any others."""
        listed = []
        if record := read_record(self.folder / "tables/preference.csv"):
            rows = zip(record["settings"]["labels"], record["inputs"], strict=True)
            listed = [_Result(labels, used["path"]) for labels, used in rows]
        if self._swept_keys():
            return listed
        paths = {run.path for run in listed}
        return listed + [
            run for run in self._on_disk("runs/*/*/*/seed*/accuracy.csv") if run.path not in paths
        ]

    def _on_disk(self, pattern: str) -> list[_Result]:
        found = []
        for path in (file.relative_to(self.folder) for file in recorded(self.folder, pattern)):
            labels: dict[str, Any] = dict(zip(_LABELS, path.with_suffix("").parts[1:], strict=False))
            seed = {"seed": int(labels["seed"].removeprefix("seed"))} if "seed" in labels else {}
            found.append(_Result(labels | seed, path.as_posix()))
        return sorted(found, key=lambda result: result.path)

    def _swept_keys(self) -> list[str]:
        record = read_record(self.folder / "tables/preference.csv")
        return [key for key in record["settings"]["labels"][0] if key not in _LABELS] if record else []

    def _matching(self, results: list[_Result], at: At, **labels: Any) -> list[_Result]:
        keys = self._swept_keys()
        if isinstance(at, pd.Series):
            point = {key: at[key] for key in keys if key in at}
        else:
            point = {key: value for key, value in (at or {}).items() if key != "seed"}
        for key in point:
            _one_of("swept key", key, keys)
        for name, value in (labels | point).items():
            known = [result.labels[name] for result in results]
            # A table has a list, a mapping or null as text.
            value = (
                value
                if value in known or name in labels
                else json.dumps(value, default=str, ensure_ascii=False)
            )
            _one_of(_LABELS.get(name, name), value, known)
            results = [result for result in results if result.labels[name] == value]
        return results

    def _only(self, results: list[_Result], at: At) -> str:
        """The one path, or else that of the study's own settings, which has no point's name in it."""
        paths = list(dict.fromkeys(result.path for result in results))
        own = [path for path in paths if not _AT_A_POINT.search(path) and at is None]
        if len(paths) > 1 and not own:
            values = {
                key: list(dict.fromkeys(each.labels[key] for each in results)) for key in self._swept_keys()
            }
            choices = "; ".join(f"{key} is one of {each}" for key, each in values.items() if len(each) > 1)
            raise InputError(
                f"The sweep has {len(paths)} of these. Name one with at={{key: value}}: {choices}."
            )
        return (own or paths)[0]

    def _names(self, folder: str, suffix: str) -> list[str]:
        return sorted(path.stem for path in recorded(self.folder, f"{folder}/[!.]*{suffix}"))

    def _input(self, path: str, role: str) -> str:
        return next(used["path"] for used in self._record(path)["inputs"] if used["role"] == role)

    def _record(self, path: str) -> Record:
        if not (record := read_record(self.folder / path)):
            raise InputError(f"{self.folder / path} has no readable record. Run the study again.")
        return record

    def _file(self, path: str) -> Path:
        if not (self.folder / path).is_file():
            raise InputError(
                f"{self.folder / path} is not here: an export holds no data, weights or faces. Open the "
                "folder where the study ran, or name that file to `wcst run` to make it again."
            )
        return self.folder / path


def _one_of(what: str, name: Any, known: Iterable[Any]) -> Any:
    if name not in (names := list(dict.fromkeys(known))):
        way_out = f"Choose from: {', '.join(map(str, names))}." if names else "It has none."
        raise InputError(f"The study has no {what} {name!r}. {way_out}")
    return name
