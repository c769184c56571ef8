"""Snakemake's jobs, as plain values."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.io import is_flagged
from snakemake.jobs import Job
from snakemake.sourcecache import LocalSourceFile

from wcst.engine.pipeline.describe import Call
from wcst.engine.pipeline.run_block import Used, used_by
from wcst.errors import InputError


def call_of(job: Job) -> Call:
    if stored := [file for file in (*job.input, *job.output) if file.is_storage]:
        raise InputError(
            f"Rule {job.rule.name} has {stored[0]} in remote storage. Give it a workflow of its own."
        )
    # A stream has no contents to record, and nor has a log.
    loose = {f for f in job.input if f.is_ancient} | {
        f for other in job.dag.dependencies[job] for f in other.log
    }
    inputs = {role: [Path(f) for f in files if f not in loose] for role, files in _named(job.input, "input")}
    outputs = {
        f"{role} {place}" if place else role: Path(file)
        for role, files in _named(job.output, "output")
        for place, file in enumerate(files)
    }
    rule, source, command = job.rule, job.rule.script or job.rule.notebook, ""
    script = job._path_to_source_file(source) if source else None
    if rule.shellcmd:
        # How many cores it gets does not change what it is.
        steady = {"threads": 1, "jobid": 0, "resources": type("", (dict,), {"__getattr__": lambda *_: 0})()}
        command = job.format_wildcards(rule.shellcmd, **steady)
    elif not isinstance(script, LocalSourceFile):
        command = str(
            script.get_path_or_uri(secret_free=True) if script else rule.wrapper or rule.run_func_src
        )
    used = used_by(rule.run_func) if rule.is_run else Used()
    command += "".join(f"\n# {name}: {value}" for name, value in sorted(used.values.items()))
    return Call(
        rule.name,
        dict(job.wildcards_dict or {}),
        str(rule.output[0]),
        {role: paths for role, paths in inputs.items() if paths},
        [Path(file) for file in job.input if file in loose],
        outputs,
        [Path(file) for file in job.temp_output],
        {name or f"param {place}": value for place, (name, value) in enumerate(_params(job))},
        Path(script.get_path_or_uri(secret_free=True)).resolve()
        if isinstance(script, LocalSourceFile)
        else None,
        command,
        rule.module_globals["config"],
        "scored" in rule.resources,
        bool(rule.cache and rule.cache.output),
        sorted(used.modules),
    )


def _named(files: Any, unnamed: str) -> Iterator[tuple[str, list[Any]]]:
    found: dict[str, list[Any]] = defaultdict(list)
    for name, value in files._allitems():
        found[name or unnamed] += [value] if isinstance(value, str) else value
    yield from found.items()


def _params(job: Job) -> Iterator[tuple[str | None, Any]]:
    """But for those that follow from its threads or resources."""
    for (name, value), given in zip(job.params._allitems(), job.rule.params, strict=False):
        code = getattr(given, "__code__", None)
        if not code or not {"threads", "resources"} & set(code.co_varnames[: code.co_argcount]):
            yield name, value


def is_judged(job: Job) -> bool:
    streams = any(is_flagged(f, "pipe") or is_flagged(f, "service") for f in (*job.input, *job.output))
    if streams:
        raise InputError(
            f"Rule {job.rule.name} has a pipe or a service, which no record can describe. Use a file."
        )
    return bool(job.output)
