"""A study's settings by dotted key, and those in which two studies differ."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.config.differences import differences, flattened, shown
from wcst.config.schema import Config
from wcst.engine.provenance.chain import chain
from wcst.engine.provenance.paths import portable
from wcst.engine.provenance.records import Record, effective_recipe, read_record, recorded
from wcst.experiments.points import swept_keys
from wcst.experiments.registry import EXPERIMENTS
from wcst.results.settings.used import swept_over, used_settings

_EPOCHS = "preference_epochs"
_LISTED = {"seeds": "seed", "run.datasets": "dataset", "run.architectures": "architecture"}


@dataclass(frozen=True)
class Settings:
    values: dict[str, Any]
    complete: bool
    """False if they were gathered from records, which hold just what each job read."""


def of_config(study: Config, folder: Path | None = None) -> Settings:
    """Those that its results depend on, with the checksums of the sources behind those in `folder`."""
    content = portable(study)
    if study.audit.model:
        return Settings(flattened({"audit": content["audit"]}), complete=True)
    values = flattened({"run": content["run"]})
    values |= used_settings(study, study.run.datasets, ["preference", *study.run.experiments])
    for key, tried in study.sweep.items():
        others = key in values and study.run.experiments != ["preference"]
        values[key] = swept_over(tried) + (f", else {shown(values[key])}" if others else "")
    return Settings(values | (_checksums(folder) if folder else {}), complete=True)


def of_records(folder: Path) -> Settings:
    tables = (path.relative_to(folder).as_posix() for path in recorded(folder, "tables/*"))
    values: dict[str, Any] = {}
    for path, record in chain(folder, sorted(tables)).items():
        if record:
            values |= flattened(_as_config(path.split("/"), record))
    if record := read_record(folder / "tables/preference.csv"):
        runs = pd.DataFrame(record["settings"]["labels"])
        listed = {name: column.unique().tolist() for name, column in runs.items()}
        values |= {key: listed[name] for key, name in _LISTED.items()}
        values |= {key: swept_over(listed[key]) for key in swept_keys(runs)}
    return Settings(values | _checksums(folder), complete=False)


def _as_config(parts: list[str], record: Record) -> dict[str, Any]:
    """A record's settings, under the config's keys."""
    settings = effective_recipe(record)["settings"]
    if record["rule"].endswith("_at_point"):
        return {}
    found = {name: settings[name] for name in ("image_size", "precision") if name in settings}
    if parts[0] in ("measurements", "solutions", "curves"):
        return found | {name: settings[name] for name in (*EXPERIMENTS[1:], "solution") if name in settings}
    if parts[0] == "data":
        name = record["sources"].get("source", {"name": "rendered"})["name"]
        sprites = settings["data"] if record["rule"].endswith("dsprites") else {}
        return found | {"datasets": {parts[1]: sprites | {"source": "download" if "://" in name else name}}}
    if parts[0] == "splits":
        dataset = {name: settings.get(name) for name in ("cues", "test_per_cell")}
        dataset["cue_sets"] = {Path(parts[2]).stem: settings["cue_set"]}
        return {"split": settings["split"], "datasets": {parts[1]: dataset}}
    if parts[0] == "runs" and "optimizer" in settings:
        preference, options = dict(settings["preference"]), dict(settings["architecture"]["options"])
        model = options.pop("function", None) or options.pop("network", settings["architecture"]["model"])
        own = {
            "model": model,
            "options": options.get("arguments", options),
            _EPOCHS: preference.pop("epochs"),
        }
        own |= {"schedule": "constant", "warmup_epochs": 0} | settings["optimizer"]
        return found | {"preference": preference, "architectures": {parts[3]: own}}
    return found


def _checksums(folder: Path) -> dict[str, str]:
    records = filter(
        None, (read_record(folder / f"tables/{name}.csv") for name in ("datasets", "preference"))
    )
    sources = (source for record in records for source in effective_recipe(record)["behind"]["sources"])
    return {f"{source['key']} (checksum)": source["sha256"][:12] for source in sources}


def differing(a: Settings, b: Settings) -> pd.DataFrame:
    """A row for each `setting` that differs, with its value in `A` and in `B`."""
    first, second = (each.values if a.complete and b.complete else _with_own_epochs(each) for each in (a, b))
    rows = [
        [key, _value_at(key, first), _value_at(key, second)]
        for key, _, _ in differences(first, second)
        if _is_comparable(key, first, second, a.complete and b.complete)
    ]
    return pd.DataFrame(rows, columns=["setting", "A", "B"])


def _is_comparable(key: str, first: dict[str, Any], second: dict[str, Any], complete: bool) -> bool:
    """`run` tells of a whole data set, architecture or experiment that only one study has."""
    if key in first and key in second:
        return True
    absence_tells = (complete or ".predictivity." in key) and not key.endswith("(checksum)")
    return absence_tells and all(_owner(key) in map(_owner, values) for values in (first, second))


def _owner(key: str) -> tuple[str, ...]:
    return tuple(key.split(".")[: 2 if key.startswith(("datasets.", "architectures.")) else 1])


def _with_own_epochs(settings: Settings) -> dict[str, Any]:
    """A record has the epochs that its architecture got, whichever key gave them."""
    shared = settings.values.get("preference.epochs")
    return {
        key: value or shared if key.endswith(_EPOCHS) else value for key, value in settings.values.items()
    }


def _value_at(key: str, values: dict[str, Any]) -> str:
    if key not in values:
        return "1" if ".predictivity." in key else "not set"
    return shown(values[key])
