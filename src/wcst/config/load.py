"""Reading study files, and turning the schema's complaints into one message."""

import copy
import difflib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from wcst.config.base import first_problem, merge
from wcst.config.reader import read_yaml
from wcst.config.retired import retired_in_use, without_retired_keys
from wcst.config.schema import Config
from wcst.config.sweep import sweep_of
from wcst.errors import InputError, KeyProblem, suggestion
from wcst.home import Home


def study_files(studies: Sequence[str], home: Home) -> list[Path]:
    """config.yaml, then the file of each built-in name or path, each after those that it extends."""
    named = list(map(Path, studies))
    return with_bases([home.folder / "config.yaml", *(_find(study, home, named) for study in studies)], home)


def with_bases(files: Sequence[Path], home: Home | None = None) -> list[Path]:
    """The files, each after the study that it `extends`. A base that has come already does not come again."""
    ordered: list[Path] = []

    def add(path: Path, children: list[Path]) -> None:
        if any(path.samefile(child) for child in children):
            circle = " extends ".join(map(str, [*children, path]))
            raise InputError(f"{children[-1]}: extends: this goes in a circle: {circle}. Remove one.")
        base = _base_of(path, home or Home.installed())
        if base and not any(base.samefile(earlier) for earlier in ordered):
            add(base, [*children, path])
        ordered.append(path)

    for path in files:
        add(Path(path), [])
    return ordered


def _base_of(path: Path, home: Home) -> Path | None:
    base = _read(path).get("extends")
    if base is None:
        return None
    if isinstance(base, dict | list):
        raise InputError(f"{path}: extends: this should name one study or file, as in `extends: demo`.")
    try:
        return _find(str(base), home, [path], beside=path.parent)
    except InputError as error:
        raise InputError(f"{path}: extends: {error}") from None


def _built_in(home: Home) -> dict[str, Path]:
    studies = {path.stem: path for path in sorted(home.folder.glob("studies/*.yaml"))}
    return studies | {"paper": home.folder / "config.yaml"}


def _find(study: str, home: Home, named: Sequence[Path], beside: Path = Path()) -> Path:
    """A built-in study, or a file with or without its ending, `beside` another or in this folder.

    A file that is `named` apart from this is not meant, as when `demo.yaml` extends `demo`.
    """
    built_in = _built_in(home)
    paths = (folder / f"{study}{ending}" for folder in (beside, Path()) for ending in ("", ".yaml", ".yml"))
    files = [path for path in paths if path.is_file()]
    if study in built_in:
        for path in files:
            is_meant_otherwise = any(other.is_file() and path.samefile(other) for other in named)
            if path.suffix and not is_meant_otherwise and path.read_bytes() != built_in[study].read_bytes():
                raise InputError(
                    f"{study} is both a built-in study and your file {path}. Write {path.name} for yours, or "
                    "rename it."
                )
        return built_in[study]
    if files:
        return files[0]
    near = [*built_in, *(path.name for path in beside.glob("*.y*ml"))]
    raise InputError(f"{study} is neither a file nor a built-in study. {suggestion(study, near)}")


def read_study(path: Path) -> dict[str, Any]:
    """A file's own keys. Those of the study that it extends come from `with_bases`."""
    return {key: value for key, value in _read(path).items() if key != "extends"}


def _read(path: Path) -> dict[str, Any]:
    try:
        return copy.deepcopy(_parsed(path, path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


@cache
def _parsed(path: Path, text: bytes) -> dict[str, Any]:
    """Each command reads its files several times, and YAML in pure Python is slow."""
    try:
        content = read_yaml(text, Config)
    except DuplicateKeyError as error:
        key = str(error.problem).split('"')[1]
        place = f"{path}, line {error.problem_mark.line + 1}"
        raise InputError(f"{place}: the key {key!r} is there twice. Merge the two.") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise InputError(f"{path}, line {line}: {error.problem}. Mend the YAML.") from None
    except (YAMLError, UnicodeDecodeError):
        raise InputError(f"{path} is not text that YAML can read. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as YAML ({error}). Mend it.") from None
    if content is None:
        return {}
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold keys, such as `name: mine`. See config.yaml.")
    return content


def load_config(files: Sequence[Path], overrides: dict[str, Any] | None = None) -> Config:
    if files[1:] and not any(map(_read, files[1:])):  # It would run the whole paper.
        raise InputError(f"{files[-1]} is empty. Write the study's keys into it, such as `extends: demo`.")
    files = with_bases(files)
    merged: dict[str, Any] = {}
    for content in (*map(read_study, files), overrides or {}):
        merged = merge(merged, content)
    return validate(merged, files)


def validate(given: dict[str, Any], files: Sequence[Path] = ()) -> Config:
    try:
        if retired := retired_in_use(given):
            first = next(iter(retired))
            raise KeyProblem(first, f"this key is retired. Remove it: {retired[first]}.")
        study = Config.model_validate(without_retired_keys(given))
        sweep_of(study)  # Checks every point.
        study._warnings_about_files = _forgotten_base(study, files)
        return study
    except KeyProblem as error:
        key, problem = error.key, str(error)
    except ValidationError as error:
        key, problem = first_problem(error)
    section, name, *_ = *key.split("."), ""
    if section in ("datasets", "architectures") and problem == "this key is needed.":
        # A misspelt name reads as a new entry that lacks its keys.
        for near in difflib.get_close_matches(name, [other for other in given[section] if other != name], 1):
            key, problem = f"{section}.{name}", f"this new entry is incomplete. Did you mean {near!r}?"
    setters = [path for path in files if _sets(read_study(path), key.split("."))]
    raise InputError(f"{setters[-1] if setters else 'config'}: {key}: {problem}")


def _sets(content: Any, keys: list[str]) -> bool:
    return not keys or (
        isinstance(content, dict) and keys[0] in content and _sets(content[keys[0]], keys[1:])
    )


def _forgotten_base(study: Config, files: Sequence[Path]) -> tuple[str, ...]:
    """A warning if one file alone now overrides the paper, and its results have another study's sizes."""
    stored = study.folder / "study.yaml"
    if len(files) != 2 or "extends" in _read(files[1]) or not stored.is_file():
        return ()
    built_in = _built_in(Home.installed())
    if files[1] in built_in.values():
        return ()
    try:
        made_with = read_study(stored).get("preference")
    except InputError:
        return ()
    own = {"preference": read_study(files[1]).get("preference") or {}}
    defaults = read_study(files[0])
    fitting = [
        name
        for name, path in built_in.items()
        if merge(merge(defaults, read_study(path)), own)["preference"] == made_with
    ]
    if not fitting or "paper" in fitting:
        return ()
    return (
        f"{files[1].name} alone overrides the paper's settings, but {study.folder} seems to have been run on "
        f"top of {fitting[0]}. If so, put `extends: {fitting[0]}` at the top of that file.",
    )
