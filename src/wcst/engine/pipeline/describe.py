"""From a rule with its wildcards filled in, to the job that a key and a record describe."""

import dataclasses
import json
import os
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from wcst.engine.staleness.fingerprint import SCRIPT, Fingerprints
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.params import Handling, Setting, Source
from wcst.engine.staleness.sources import identify
from wcst.files import digest
from wcst.home import Home

_PROGRAM = re.compile(r"[^\s\"'=;|&<>()]+\.(?:py|sh|R|r|pl|jl|awk)\b")
_MODULE = re.compile(r"\s-m\s+([^\W\d][\w.]*)")


@dataclass(eq=False)
class Call:
    """What Snakemake knows of one job."""

    rule: str
    wildcards: dict[str, str]
    pattern: str
    """Of its first output."""
    inputs: dict[str, list[Path]]
    ancient: list[Path]
    outputs: dict[str, Path]
    temporary: list[Path]
    params: dict[str, Any]
    script: Path | None
    command: str
    """The shell command, or the text of a `run:` block."""
    config: Mapping[str, Any]
    runs_model: bool
    cached: bool
    """Its rule says `cache: True`."""
    modules: list[str]
    """Those that its `run:` block uses, installed ones too."""

    def is_built_in(self, home: Home) -> bool:
        return bool(self.script and self.script == home.script(self.script.stem))


class Describer:
    """It reads each source and each file of code once."""

    def __init__(self, home: Home, roots: list[Path]) -> None:
        self.fingerprints, self._home, self._roots = Fingerprints(home), home, roots
        self._identities: dict[str, dict[str, str]] = {}
        self._text = cache(lambda path: path.read_text(errors="replace"))

    def job(self, call: Call, keys: Mapping[Path, str]) -> Job:
        """`keys` has the key of each file that a rule makes. Any other input is a source."""
        root = self._root(list(call.outputs.values()))
        built_in = call.is_built_in(self._home)
        parts: dict[str, Any] = {"settings": {}, "remarks": {}, "origins": {}, "locations": {}, "modules": []}
        # Nobody can know all that a user's own command reads, so the store answers for it only on request.
        parts["handling"] = Handling(reusable=built_in or call.cached)
        for name, value in call.params.items():
            _sort_param(name, value, parts)
        inputs = {
            role: made for role, paths in call.inputs.items() if (made := [p for p in paths if p in keys])
        }
        for role, paths in call.inputs.items():
            for place, path in enumerate(path for path in paths if path not in keys):
                parts["locations"][f"input {role} {place}"] = Source(_portable(path), str(path))

        text = call.command + (self._text(call.script) if call.script else "")
        if call.script:
            parts["modules"].insert(0, SCRIPT + call.script.stem if built_in else _program(call.script))
        files = {*call.outputs.values(), *(path for paths in call.inputs.values() for path in paths)}
        named = (Path(word) for word in dict.fromkeys(_PROGRAM.findall(call.command)))
        parts["modules"] += [_program(path) for path in named if path not in files and path.is_file()]
        run_as_modules = _MODULE.findall(call.command)
        parts["modules"] += filter(self.fingerprints.is_users, [*run_as_modules, *call.modules])
        parts["modules"] += filter(
            self.fingerprints.is_users, (f"{name}.__main__" for name in run_as_modules)
        )
        code = self.fingerprints.of(parts["modules"])
        if call.command:
            lines = textwrap.dedent(call.command.replace(f"{Path.cwd()}/", "")).strip().splitlines()
            code = code | {
                f"rule {call.rule}": digest([line.rstrip() for line in lines if line.strip()])[:16]
            }
        # wcst's scripts read their params and nothing else, so a run under another name is the same run.
        if not built_in or "snakemake." in text:
            parts["settings"] |= _surroundings(call, text)
        return Job(
            call.rule,
            _name(call, root, built_in),
            root,
            call.outputs,
            inputs,
            {role: [keys[path] for path in paths] for role, paths in inputs.items()},
            code=code,
            sources={role: self._identity(source, root) for role, source in parts["locations"].items()},
            needs=call.ancient,
            built_in=built_in,
            runs_model=call.runs_model,
            temporary=call.temporary,
            **parts,
        )

    def _root(self, outputs: list[Path]) -> Path:
        for root in (*self._roots, Path()):
            if all(path.is_relative_to(root) and ".." not in path.parts for path in outputs):
                return root
        return Path(os.path.commonpath([path.parent for path in outputs]))

    def _identity(self, source: Source, root: Path) -> dict[str, str]:
        if repr(source) not in self._identities:
            self._identities[repr(source)] = identify(source, root)
        return self._identities[repr(source)]


def _sort_param(name: str, value: Any, parts: dict[str, Any]) -> None:
    if isinstance(value, Handling):
        parts["handling"] = value
    elif isinstance(value, Source):
        parts["locations"][name] = value
    elif isinstance(value, Setting):
        parts["settings" if value.counts else "remarks"][name] = plain(value.value)
        parts["origins"] |= {
            name: value.key or name,
            **{f"{name}.{k}": v for k, v in value.inner_keys.items()},
        }
        parts["modules"] += value.code
        parts["locations"] |= {f"{name} file {place}": file for place, file in enumerate(value.files)}
    elif value is not None:
        parts["settings"][name] = plain(value)


def _surroundings(call: Call, text: str) -> dict[str, Any]:
    """What else a rule's own code can read."""
    files = {role: list(map(_portable, paths)) for role, paths in call.inputs.items()}
    outputs = {role: _portable(path) for role, path in call.outputs.items()}
    found: dict[str, Any] = {"wildcards": call.wildcards, "input": files, "output": outputs}
    if re.search(r"snakemake[.@_]config|(?<![\w.{])config\[", text):
        found["config"] = {
            k: digest(plain(v))[:8] for k, v in call.config.items() if k not in ("compute", "cluster")
        }
    return found


def plain(value: Any) -> Any:
    """Any param as a JSON value that is equal just when the params are."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return float(value) if value == value else "NaN"
    if isinstance(value, Path):
        return _portable(value)
    if dataclasses.is_dataclass(value) or hasattr(value, "model_dump"):
        return plain(vars(value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=json.dumps)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    for method in ("to_dict", "tolist"):  # Their text leaves out the middle.
        if hasattr(value, method):
            return digest(plain(getattr(value, method)()))
    return re.sub(r" at 0x\w+", "", repr(value))


def _portable(path: Path) -> str:
    if not path.is_absolute():
        return path.as_posix()
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name


def _program(path: Path) -> str:
    return f"./{os.path.relpath(path)}"


def _name(call: Call, root: Path, built_in: bool) -> str:
    """Of wcst's own jobs, the part of the first output's path that tells it from the rule's others."""
    path = next(iter(call.outputs.values())).relative_to(root)
    if not built_in:
        return path.as_posix()
    if "{" not in call.pattern:
        return path.stem
    parts = path.with_suffix("").parts[2 if path.parts[0] == "measurements" else 1 :]
    return "/".join(parts[: len(parts) - call.pattern.rpartition("}")[2].count("/")])
