"""Running a result's job again, from its record, in a scratch folder."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from wcst.errors import InputError
from wcst.files import sha256
from wcst.home import Home
from wcst.pipeline.execute import check_code, checked_sources
from wcst.pipeline.orders import Orders
from wcst.plan.job import Job, key_of
from wcst.provenance.chain import chain
from wcst.provenance.distance import distance
from wcst.provenance.records import SUFFIX, Record, read_record
from wcst.provenance.verify import file_problem


def reproduce(root: Path, record: Record, home: Home, sources: dict[str, str]) -> list[str]:
    """How the new result differs, and what differed about the run. Empty if it is identical."""
    job = _job(root, record, sources)
    try:
        check_code(job, home)
    except InputError as error:
        commit = record["git"]["commit"]
        raise InputError(f"{error} It was made at commit {commit}." if commit else str(error)) from None
    checked_sources(job)
    for used in record["inputs"]:
        if not (root / used["path"]).is_file():
            raise InputError(f"The input {root / used['path']} is not here. Reproduce where the study ran.")
        if sha256(root / used["path"]) != used["sha256"]:
            raise InputError(
                f"The input {root / used['path']} differs from the record. Put the old one back."
            )

    with TemporaryDirectory() as folder:
        scratch, path = Path(folder), record["path"]
        _run(job, record, root, scratch, home)
        again = read_record(scratch / path)
        assert again
        if again["sha256"] == record["sha256"]:
            return []
        problem = file_problem(root / path, record)
        apart = f"the original is {problem}" if problem else distance(root / path, scratch / path)
    then, now = (
        {**run["packages"], "device": run["device"], "precision": run["precision"]} for run in (record, again)
    )
    return [
        apart,
        *(f"{name}: {then[name]} → {now.get(name)}" for name in then if then[name] != now.get(name)),
    ]


def _job(root: Path, record: Record, sources: dict[str, str]) -> Job:
    if key_of(record) != record["key"]:
        raise InputError(f"The record of {root / record['path']} was edited. See `wcst verify`.")
    inputs: dict[str, list[str]] = {}
    for used in record["inputs"]:
        inputs.setdefault(used["role"], []).append(used["path"])
    recipe = {name: record[name] for name in ("rule", "settings", "modules", "code", "input_keys", "sources")}
    job = Job(name=record["job"], inputs=inputs, **recipe)
    # Records hold no paths, but the last run's orders say where the sources were.
    with contextlib.suppress(OSError, KeyError, ValueError):
        job.locations = Orders.read(root).jobs[job.id]["locations"]
    job.locations |= {role: path for role, path in sources.items() if role in job.sources}
    for role, source in job.sources.items():
        if role not in job.locations or not Path(job.locations[role]).expanduser().exists():
            raise InputError(f"The source {source['name']} is not found. Give --source {role}=PATH.")
    return job


def _run(job: Job, record: Record, root: Path, scratch: Path, home: Home) -> None:
    for path in (*job.input_paths, *(path + SUFFIX for path in chain(root, job.input_paths))):
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        if not (scratch / path).is_symlink():
            (scratch / path).symlink_to((root / path).absolute())
    device, threads = "cpu" if record["device"] == "cpu" else "auto", str(record["threads"])
    Orders({job.id: vars(job)}, {}, device, checkpoint_seconds=1e9, packed=False).write(scratch)
    # As Snakemake sets them, since sums depend on how they are cut into threads.
    limits = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), threads)
    arguments = [str(scratch), job.rule, job.name, threads, str(scratch / "log")]
    if subprocess.run([sys.executable, home.runner, *arguments], env=os.environ | limits).returncode:
        raise InputError("The job failed when it was run again; its message is above.")
