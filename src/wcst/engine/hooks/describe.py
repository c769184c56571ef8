"""From Snakemake's job, which is a rule with its wildcards filled in, to our `Job`, which has a key."""

import dataclasses
import json
import math
import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.io import is_flagged
from snakemake.jobs import Job as SnakemakeJob
from snakemake.sourcecache import LocalSourceFile

from wcst.engine.hooks.run_block import used_by
from wcst.engine.staleness.fingerprint import SCRIPT, Fingerprints
from wcst.engine.staleness.job import Job
from wcst.engine.staleness.params import Handling, Setting, Source
from wcst.engine.staleness.sources import identify
from wcst.errors import InputError
from wcst.files import digest
from wcst.home import Home

_PROGRAM_IN_A_COMMAND = re.compile(r"[^\s\"'=;|&<>()]+\.(?:py|sh|R|r|pl|jl|awk)\b")
_MODULE_IN_A_COMMAND = re.compile(r"\s-m\s+([^\W\d][\w.]*)")
_READS_THE_CONFIG = re.compile(r"snakemake[.@_]config|(?<![\w.{])config\[")


class Describer:
    """Reads each source and each file of code once, however many jobs it describes."""

    def __init__(self, home: Home, study_folders: list[Path]) -> None:
        self.fingerprints = Fingerprints(home)
        self._home = home
        self._study_folders = study_folders
        self._identities: dict[str, dict[str, str]] = {}
        self._text_of = cache(lambda path: path.read_text(errors="replace"))

    def describe(self, job: SnakemakeJob, keys: Mapping[Path, str]) -> Job:
        """`keys` has the key of each input that a rule makes. Any other input is a source."""
        outputs = _outputs(job)
        all_inputs = inputs_of(job)
        root = self._root(list(outputs.values()))
        script = _local_script(job)
        built_in = script is not None and script == self._home.script(script.stem)
        command = "" if script else _command(job)
        params = _Params(job)

        inputs: dict[str, list[Path]] = {}
        locations = params.sources
        for role, paths in all_inputs.items():
            if made := [path for path in paths if path in keys]:
                inputs[role] = made
            for index, path in enumerate(path for path in paths if path not in keys):
                locations[f"input {role} {index}"] = Source(_portable(path), str(path))

        modules = [*params.modules, *self._users_code_in(command, job)]
        if script:
            modules.insert(0, SCRIPT + script.stem if built_in else _program_name(script))
        code = self.fingerprints.of(modules)
        if command:
            code = code | {f"rule {job.rule.name}": _fingerprint_of_command(command)}

        # wcst's scripts read their params and nothing else, so a run under another name is the same run.
        text = self._text_of(script) if script else command
        settings = params.settings
        if not built_in or "snakemake." in text:
            settings |= _surroundings(job, all_inputs, outputs, text)

        return Job(
            rule=job.rule.name,
            name=_name(job, root, built_in),
            root=root,
            outputs=outputs,
            inputs=inputs,
            code=code,
            settings=settings,
            sources={role: self._identity(source, root) for role, source in locations.items()},
            input_keys={role: [keys[path] for path in paths] for role, paths in inputs.items()},
            modules=modules,
            script=script,
            locations=locations,
            uncounted_settings=params.uncounted_settings,
            config_keys=params.config_keys,
            prerequisites=[Path(file) for file in _prerequisites(job)],
            temporary=[Path(file) for file in job.temp_output],
            log=Path(job.log[0]) if job.log else None,
            handling=_handling(job, params, built_in),
            built_in=built_in,
            runs_model="scored" in job.rule.resources,
            asks_for_gpu="gpu" in job.rule.resources or "gres" in job.rule.resources,
        )

    def _root(self, outputs: list[Path]) -> Path:
        for root in (*self._study_folders, Path()):
            if all(path.is_relative_to(root) and ".." not in path.parts for path in outputs):
                return root
        return Path(os.path.commonpath([path.parent for path in outputs]))

    def _users_code_in(self, command: str, job: SnakemakeJob) -> list[str]:
        """The programs and modules of the user's that a shell command or a `run:` block names."""
        if not command:
            return []
        own_files = {Path(file) for file in (*job.input, *job.output)}
        named = map(Path, dict.fromkeys(_PROGRAM_IN_A_COMMAND.findall(command)))
        programs = [_program_name(path) for path in named if path not in own_files and path.is_file()]
        run_as_modules = _MODULE_IN_A_COMMAND.findall(command)
        imported = sorted(used_by(job.rule.run_func).modules) if job.rule.is_run else []
        modules = [*run_as_modules, *imported, *(f"{name}.__main__" for name in run_as_modules)]
        return [*programs, *filter(self.fingerprints.is_users, modules)]

    def _identity(self, source: Source, root: Path) -> dict[str, str]:
        if repr(source) not in self._identities:
            self._identities[repr(source)] = identify(source, root)
        return self._identities[repr(source)]


class _Params:
    """A job's params, sorted by what each means. `staleness/params.py` has the kinds."""

    def __init__(self, job: SnakemakeJob) -> None:
        self.settings: dict[str, Any] = {}
        self.uncounted_settings: dict[str, Any] = {}
        self.config_keys: dict[str, str] = {}
        self.sources: dict[str, Source] = {}
        self.modules: list[str] = []
        self.handling: Handling | None = None
        for index, (name, value) in enumerate(_params_that_count(job)):
            self._add(name or f"param {index}", value)

    def _add(self, name: str, value: Any) -> None:
        if isinstance(value, Handling):
            self.handling = value
        elif isinstance(value, Source):
            self.sources[name] = value
        elif isinstance(value, Setting):
            settings = self.settings if value.counts else self.uncounted_settings
            settings[name] = plain(value.value)
            self.config_keys[name] = value.key or name
            self.config_keys |= {f"{name}.{entry}": key for entry, key in value.inner_keys.items()}
            self.modules += value.code
            self.sources |= {f"{name} file {index}": file for index, file in enumerate(value.files)}
        elif value is not None:
            self.settings[name] = plain(value)


def _params_that_count(job: SnakemakeJob) -> Iterator[tuple[str | None, Any]]:
    """Each param's name and value, unless it is a function of the job's threads or resources."""
    for (name, value), as_written in zip(job.params._allitems(), job.rule.params, strict=False):
        code = getattr(as_written, "__code__", None)
        arguments = code.co_varnames[: code.co_argcount] if code else ()
        if "threads" not in arguments and "resources" not in arguments:
            yield name, value


def _handling(job: SnakemakeJob, params: _Params, built_in: bool) -> Handling:
    # Nobody can know all that a user's own command reads, so the store answers for it only on request.
    asks_for_cache = bool(job.rule.cache and job.rule.cache.output)
    handling = params.handling or Handling(reusable=built_in or asks_for_cache)
    # A benchmark is to time the job, and not the store.
    return dataclasses.replace(handling, reusable=False) if job.benchmark else handling


# Files


def require_plain_files(job: SnakemakeJob) -> None:
    for file in (*job.input, *job.output):
        if is_flagged(file, "pipe") or is_flagged(file, "service"):
            raise InputError(
                f"Rule {job.rule.name} has a pipe or a service, which no record can describe. Use a file."
            )
        if job.output and file.is_storage:
            raise InputError(
                f"Rule {job.rule.name} has {file} in remote storage. Give it a workflow of its own."
            )


def inputs_of(job: SnakemakeJob) -> dict[str, list[Path]]:
    """The inputs that count in the job's key, by role."""
    uncounted = set(_prerequisites(job))
    inputs = {
        role: [Path(file) for file in files if file not in uncounted]
        for role, files in _by_role(job.input, unnamed="input").items()
    }
    return {role: paths for role, paths in inputs.items() if paths}


def _prerequisites(job: SnakemakeJob) -> list[Any]:
    """The inputs that do not count: those marked `ancient`, and other jobs' logs and benchmarks."""
    unrecorded = {file for other in job.dag.dependencies[job] for file in (*other.log, other.benchmark)}
    return [file for file in job.input if file.is_ancient or file in unrecorded]


def _outputs(job: SnakemakeJob) -> dict[str, Path]:
    """Each output has a role of its own. A list of them gives `parts`, `parts 1`, `parts 2` and so on."""
    return {
        f"{role} {index}" if index else role: Path(file)
        for role, files in _by_role(job.output, unnamed="output").items()
        for index, file in enumerate(files)
    }


def _by_role(files: Any, unnamed: str) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for name, value in files._allitems():
        found[name or unnamed] += [value] if isinstance(value, str) else value
    return found


def _name(job: SnakemakeJob, root: Path, built_in: bool) -> str:
    """For wcst's own jobs, the part of the first output's path that differs between the rule's jobs."""
    path = Path(job.output[0]).relative_to(root)
    if not built_in:
        return path.as_posix()
    pattern = str(job.rule.output[0])
    if "{" not in pattern:
        return path.stem
    # Leave out `runs/` or `measurements/<rule>/` before the wildcards, and a fixed file name after them.
    parts = path.with_suffix("").parts
    first = 2 if parts[0] == "measurements" else 1
    fixed_at_the_end = pattern.rpartition("}")[2].count("/")
    return "/".join(parts[first : len(parts) - fixed_at_the_end])


# Code


class _NoResources(dict[str, int]):
    """Stands in for a job's resources, each of which is then 0."""

    def __getattr__(self, name: str) -> int:
        return 0


def _script_file(job: SnakemakeJob) -> Any:
    named = job.rule.script or job.rule.notebook
    return job._path_to_source_file(named) if named else None


def _local_script(job: SnakemakeJob) -> Path | None:
    file = _script_file(job)
    return (
        Path(file.get_path_or_uri(secret_free=True)).resolve() if isinstance(file, LocalSourceFile) else None
    )


def _command(job: SnakemakeJob) -> str:
    """What a job without a local script runs: its shell command, an address, or its `run:` block."""
    rule = job.rule
    if rule.shellcmd:
        # How many cores it gets does not change what it is.
        return job.format_wildcards(rule.shellcmd, threads=1, jobid=0, resources=_NoResources())
    if remote_script := _script_file(job):
        return str(remote_script.get_path_or_uri(secret_free=True))
    command = str(rule.wrapper or rule.run_func_src)
    if rule.is_run:
        for name, fingerprint in sorted(used_by(rule.run_func).fingerprints.items()):
            command += f"\n# {name}: {fingerprint}"
    return command


def _fingerprint_of_command(command: str) -> str:
    """Its indentation, its blank lines and the place of the working folder play no part."""
    lines = textwrap.dedent(command.replace(f"{Path.cwd()}/", "")).strip().splitlines()
    return digest([line.rstrip() for line in lines if line.strip()])[:16]


def _program_name(path: Path) -> str:
    return f"./{os.path.relpath(path)}"


# Settings


def _surroundings(
    job: SnakemakeJob, inputs: dict[str, list[Path]], outputs: dict[str, Path], code: str
) -> dict[str, Any]:
    """What a rule's own code can read besides its params."""
    found: dict[str, Any] = {
        "wildcards": dict(job.wildcards_dict or {}),
        "input": {role: list(map(_portable, paths)) for role, paths in inputs.items()},
        "output": {role: _portable(path) for role, path in outputs.items()},
    }
    if _READS_THE_CONFIG.search(code):
        sections = job.rule.module_globals["config"].items()
        found["config"] = {
            name: digest(plain(section))[:8]
            for name, section in sections
            if name not in ("compute", "cluster")
        }
    return found


def plain(value: Any) -> Any:
    """Any param as a JSON value, such that two are equal just when the params are."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return "NaN" if math.isnan(value) else float(value)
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
    for method in ("to_dict", "tolist"):  # The text of a table or an array leaves out its middle.
        if hasattr(value, method):
            return digest(plain(getattr(value, method)()))
    return re.sub(r" at 0x\w+", "", repr(value))


def _portable(path: Path) -> str:
    """A path that stays the same when the project is moved."""
    if not path.is_absolute():
        return path.as_posix()
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else path.name
