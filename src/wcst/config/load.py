"""Reading study files, and turning the schema's complaints into one message."""

import difflib
from collections.abc import Sequence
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
    """config.yaml, then the file of each built-in name or path."""
    built_in = {path.stem: path for path in sorted(home.folder.glob("studies/*.yaml"))}
    built_in["paper"] = home.folder / "config.yaml"
    files = [built_in["paper"]]
    for study in studies:
        found = [path for path in (built_in.get(study), Path(study), Path(f"{study}.yaml")) if path]
        if not any(path.is_file() for path in found):
            near = [*built_in, *(path.name for path in Path().glob("*.y*ml"))]
            raise InputError(f"{study} is neither a file nor a built-in study. {suggestion(study, near)}")
        files.append(next(path for path in found if path.is_file()))
    return files


def read_study(path: Path) -> dict[str, Any]:
    try:
        content = read_yaml(path.read_bytes(), Config)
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
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold keys, such as `name: mine`. See config.yaml.")
    return content or {}


def load_config(files: Sequence[Path], overrides: dict[str, Any] | None = None) -> Config:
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
