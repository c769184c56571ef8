"""What a study needs, against what the machine or cluster has."""

import math
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from wcst.config.schema import Config
from wcst.data.download import why_unreachable
from wcst.doctor.finding import Finding
from wcst.doctor.trial import Plan, Trial, try_machine
from wcst.engine.command import snakemake_command
from wcst.engine.estimate.costs import costs, models_of, workers
from wcst.engine.estimate.resources import at_once_in_a_group
from wcst.engine.estimate.table import duration
from wcst.engine.provenance.records import WORK
from wcst.engine.staleness.sources import is_here, missing
from wcst.engine.survey import Survey
from wcst.experiments.registry import PROBES
from wcst.files import read_json, write_json
from wcst.home import Home


def check_up(survey: Survey, studies: list[str], profile: str | None) -> list[Finding]:
    """With a `profile`, the models are tried in a job. Sources and the disk are always checked here."""
    study, findings = survey.study, list(_sources(survey))
    work_by_job = {job: work for job, (_, work) in survey.work.items()}
    plan = _plan(survey, at_once_in_a_group(study) if profile else workers(study, work_by_job.values()))
    trial = _in_a_job(plan, study, studies, profile) if profile else try_machine(plan, study.compute.device)
    findings += trial.findings
    if not profile:
        findings.append(_host_memory(survey, trial.at_once))
    if not trial.machine:
        return findings
    cost = costs(study, work_by_job, trial.machine)
    findings.append(_disk(study, sum(cost[job].bytes for job in survey.stale)))
    total = duration(sum(cost[job].seconds for job in survey.stale) / trial.at_once)
    where = f"on one {trial.machine.device}" if trial.gpu_gb else "on the CPU"
    text = f"the {len(survey.stale):,} jobs left take about {total} {where}, {trial.at_once} at a time."
    if profile:
        text += " More allocations divide that."
    findings.append(Finding("ok", "time", text))
    return findings + list(_advice(plan, trial, bool(profile)))


def _plan(survey: Survey, at_once: int) -> Plan:
    study, timed = survey.study, models_of(survey.study, survey.jobs)
    probed = study.probes.architecture if study.runs(*PROBES) else None
    models = {}
    for name, architecture in study.architectures.items():
        built = architecture.design.as_settings()
        same = [model for model in timed if all(model[key] == value for key, value in built.items())]
        if same and (name == probed or name in study.run.architectures):
            models[name] = same[0]
    experiments, threads = list(study.run.experiments), study.compute.threads
    return Plan(
        models,
        timed,
        probed,
        experiments,
        study.probes.statistics,
        threads,
        at_once,
        study.compute.graphs,
        study.compute.fork,
    )


def _in_a_job(plan: Plan, study: Config, studies: list[str], profile: str) -> Trial:
    home = Home.installed()
    flags = ["--profile", profile, "--snakefile", str(home.folder / "rules/doctor.smk"), "--retries", "0"]
    command, environment = snakemake_command([*studies, *flags], home)
    (study.folder / WORK).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=study.folder / WORK, prefix="trial-") as name:
        folder = study.folder / WORK / Path(name).name
        write_json(folder / "plan.json", asdict(plan))
        environment["WCST_TRIAL"] = str(folder)
        said = subprocess.run(command, env=environment, capture_output=True, text=True).stderr.splitlines()
        if (folder / "found.json").exists():
            return Trial.from_json(read_json(folder / "found.json"))
    errors = [line for line in said if line.startswith("error")] or said
    return Trial([Finding("FAILS", "cluster", "".join(errors[-1:]).removeprefix("error: "))])


def _sources(survey: Survey) -> Iterator[Finding]:
    for source in {each.key: each for job in survey.stale for each in job.locations.values()}.values():
        if is_here(source):
            yield Finding("ok", "sources", f"{source.key}: {source.path} is here.")
        elif not source.url:
            yield Finding("FAILS", "sources", str(missing(source)))
        elif cause := why_unreachable(source.url):
            way_out = "Mend that, or give the path of a local copy."
            yield Finding("FAILS", "sources", f"{source.key}: {source.url}: {cause}. {way_out}")
        else:
            yield Finding("ok", "sources", f"{source.key}: {source.url} answers.")


def _host_memory(survey: Survey, at_once: int) -> Finding:
    free = psutil.virtual_memory().available / 1e9
    largest = max(work["mem_mb"] for _, work in survey.work.values()) / 1e3
    text = f"{free:.0f} GB are free, and the largest job may take {largest:.0f}."
    if at_once * largest <= free:
        return Finding("ok", "memory", text)
    return Finding("note", "memory", f"{text} Add --resources mem_mb={round(1e3 * max(free, largest))}.")


def _disk(study: Config, needed: float) -> Finding:
    folder = next(folder for folder in (study.folder, *study.folder.parents) if folder.exists())
    free = shutil.disk_usage(folder).free
    text = f"{free / 1e6:,.0f} MB are free for {study.folder}, and the study needs {needed / 1e6:,.0f} more."
    if not os.access(folder, os.W_OK):
        return Finding("FAILS", "disk", f"{folder} cannot be written to. Work in another folder.")
    if free < needed:
        return Finding("FAILS", "disk", f"{text} Make room, as with `wcst clean`.")
    return Finding("ok", "disk", text)


def _advice(plan: Plan, trial: Trial, on_cluster: bool) -> Iterator[Finding]:
    if not on_cluster:
        if trial.at_once < plan.at_once:
            yield Finding("note", "set", f"--resources gpu_processes={trial.at_once}, since no more fit.")
        return
    settings: dict[str, int] = {}
    if trial.machine and trial.machine.speeds:
        settings["images_per_second"] = math.ceil(1 / max(speed.trained for speed in trial.machine.speeds))
    if trial.gpu_gb:
        settings |= {"gpu_memory_gb": math.floor(trial.gpu_gb), "jobs_per_gpu": trial.at_once}
    if settings:
        pairs = ", ".join(f"{key}: {value}" for key, value in settings.items())
        yield Finding("note", "set", f"cluster: {{{pairs}}}")
