"""One of the two studies, from its name, its file or its folder."""

from dataclasses import dataclass, field
from pathlib import Path

from wcst.config.base import merge
from wcst.config.differences import flattened
from wcst.config.load import load_config, read_study, study_files
from wcst.config.retired import retired_in_use, without_retired_keys
from wcst.engine.provenance.records import STUDY, WORK, changed_inputs, read_record, recorded
from wcst.errors import InputError
from wcst.files import read_json
from wcst.home import Home
from wcst.results.comparison.settings import Settings, of_config, of_records

_BEFORE_REPLICATES = {"split": {"vary": []}, "controls": {"doublings": 0}, "basin": {"bisections": 0}}
"""A stored study lists every key. One that lacks these was run before they existed, and so without them."""


@dataclass(frozen=True)
class Side:
    name: str
    settings: Settings
    folder: Path | None
    """None if it has no results."""
    notes: list[str] = field(default_factory=list)


def open_sides(first: str, second: str, home: Home) -> tuple[Side, Side]:
    a, b = _open(first, home), _open(second, home)
    if a.folder and b.folder and a.folder.resolve() == b.folder.resolve():
        raise InputError(f"{first} and {second} both mean {a.folder}. Give each study a `name` of its own.")
    return a, b


def _open(name: str, home: Home) -> Side:
    """Results count by the settings that made them, since a study may have run with several files."""
    for folder in (Path(name), Path("results", name)):
        if _has_results(folder):
            return _of_folder(name, folder, home)
    if Path(name).is_dir() and not Path(f"{name}.yaml").is_file():
        raise InputError(f"{name} holds no study's tables. Name a folder like results/demo, or an export.")
    files = study_files([name], home)
    study = load_config(files)
    if not _has_results(study.folder):
        return Side(name, of_config(study), None, [f"{name} has no results in {study.folder}. Run it first."])
    side, now = _of_folder(name, study.folder, home), of_config(study).values
    stated = [key for key in flattened(read_study(files[-1])) if key in now and key in side.settings.values]
    if edited := [key for key in stated if now[key] != side.settings.values[key]]:
        side.notes.append(
            f"{study.folder} was made with another {', '.join(edited)} than {name} has now. This compares "
            "those results, and the settings that made them."
        )
    return side


def _has_results(folder: Path) -> bool:
    return bool(recorded(folder, "tables/*.csv"))


def _of_folder(name: str, folder: Path, home: Home) -> Side:
    defaults, report = home.folder / "config.yaml", read_record(folder / "report.html")
    finished = report and not changed_inputs(report, lambda path: read_record(folder / path))
    if finished and (folder / WORK / STUDY).is_file():
        stored = read_json(folder / WORK / STUDY)
    elif finished and (folder / "study.yaml").is_file():
        stored = read_study(folder / "study.yaml")
    else:
        note = (
            f"{name} is unfinished or of an earlier release: only the settings in its records are compared."
        )
        return Side(name, of_records(folder), folder, [note])
    study = load_config([defaults], merge(_BEFORE_REPLICATES, without_retired_keys(stored)))
    notes = [
        f"{name} was made with another {key}, a setting that is retired." for key in retired_in_use(stored)
    ]
    return Side(name, of_config(study, folder), folder, notes)
