"""The plan in Snakemake's terms. Every rule takes its files and resources from here."""

import atexit
import re
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snakemake.io import ancient, report
from snakemake_interface_common.exceptions import WorkflowError

from wcst.config.load import read_study, validate
from wcst.errors import InputError
from wcst.home import Home
from wcst.pipeline import hooks, internals, resources
from wcst.pipeline.orders import Orders
from wcst.pipeline.survey import Survey, survey
from wcst.plan.job import Job
from wcst.plan.rules import RULES
from wcst.provenance.records import SUFFIX
from wcst.report.captions import caption


class Wiring:
    def __init__(self, workflow: Any, config: dict[str, Any]) -> None:
        self._workflow, self._home = workflow, Home.installed()
        try:
            files = [self._home.folder / "config.yaml", *map(Path, workflow.overwrite_configfiles or ())]
            for file in files[1:]:
                if file.suffix != ".json":
                    read_study(file)  # Stricter than Snakemake's reader.
            self.config = validate(config, files)
            self._survey = self._take_stock()
        except InputError as error:
            raise WorkflowError(str(error)) from None
        self.root, self._jobs, self._stale = self._survey.root, self._survey.jobs, self._survey.stale
        self._makers = {path: job for job in self._jobs.values() for path in job.outputs.values()}
        self._last_words = f"The report is {self.root / 'report.html'}"
        self._finished = workflow.is_main_process and not self._stale
        atexit.register(self._say_last_words)

    def _take_stock(self) -> Survey:
        if self._workflow.is_main_process:
            found = survey(self.config, self._home)
            found.require_sources()
            return found
        # Each cluster job loads the Snakefile again, and is told what to run.
        root = Path("results", self.config.name)
        orders = Orders.read(root)
        return Survey(root, orders.planned, {}, orders.downloads)

    def _job(self, rule: str, wildcards: Any) -> Job:
        return self._jobs[f"{rule}/{wildcards.job}"]

    def targets(self) -> list[str]:
        """The tables, the figures and the report."""
        return [str(self.root / path) for path, job in self._makers.items() if RULES[job.rule].final]

    def names(self, rule: str) -> str:
        """A pattern that matches just the names of this rule's jobs."""
        if rule == "download":
            return "|".join(re.escape(Path(path).name) for path in self._survey.downloads) or "(?!)"
        return "|".join(re.escape(job.name) for job in self._jobs.values() if job.rule == rule) or "(?!)"

    def outputs(self, rule: str) -> list[str]:
        files = [
            f"{self.root}/{path}{suffix}" for suffix in ("", SUFFIX) for path in RULES[rule].outputs.values()
        ]
        if rule == "draw" or (rule == "draw_faces" and self.config.report.faces):
            text = str(self._home.folder / "workflow/caption.rst")
            files[0] = report(files[0], caption=text, category="Figures", labels={"figure": "{job}"})
        return files

    def caption(self, rule: str) -> Callable[[Any], str]:
        return lambda wildcards: " ".join(caption(wildcards.job)) if rule.startswith("draw") else ""

    def log(self, rule: str) -> str:
        return f"{self.root}/logs/{rule}/{{job}}.log"

    def inputs(self, rule: str) -> Callable[[Any], list[Any]]:
        return lambda wildcards: self._inputs(self._job(rule, wildcards))

    def _inputs(self, job: Job) -> list[Any]:
        internals.mend_settings(self._workflow)
        fetched = [path for path in job.locations.values() if path in self._survey.downloads]
        if job.id not in self._stale:
            settled = [path for path in job.input_paths if self._makers[path].id not in self._stale]
            return [ancient(path) for path in (*fetched, *(str(self.root / path) for path in settled))]
        internals.force(self._workflow, (str(self.root / path) for path in job.outputs.values()))
        paths = job.input_paths
        if RULES[job.rule].gpu:
            # Wait for every split, so that bad data stops the study before any training.
            splits = (self._jobs[name] for name in self._stale if name.startswith("split/"))
            paths = list(dict.fromkeys([*paths, *(split.outputs["split"] for split in splits)]))
        return [*fetched, *(str(self.root / path) for path in paths)]

    def threads(self, rule: str) -> int:
        return self.config.compute.threads if RULES[rule].gpu else 1

    def priority(self, rule: str) -> Callable[..., int]:
        """The preference figure comes first, and cheap steps never wait behind long ones."""

        def of_job(wildcards: Any) -> int:
            job = self._job(rule, wildcards)
            if not RULES[rule].gpu:
                return 3 if job.experiment in ("data", "preference") else 1
            return {"train": 2, "train_solution": 1}.get(rule, 0)

        return of_job

    def resources(self, rule: str) -> dict[str, Any]:
        config, cluster = self.config, self.config.cluster
        asked: dict[str, Any] = {
            "mem_mb": lambda wildcards, attempt: resources.megabytes(
                self._job(rule, wildcards), config, attempt
            ),
            "runtime": lambda wildcards, attempt: resources.minutes(
                self._job(rule, wildcards), config, attempt
            ),
            "slurm_account": cluster.account,
            "slurm_partition": cluster.partition,
        }
        if RULES[rule].gpu:
            asked |= {"pack_turn": 1, "gpu_processes": int(config.compute.uses_local_gpu)}
            if cluster.gpus:
                asked |= {"gpu": cluster.gpus, "gpu_model": cluster.gpu_type}
        return {name: value for name, value in asked.items() if value is not None}

    @property
    def command(self) -> str:
        methods = {method.name for method in self._workflow.deployment_settings.deployment_method}
        python = "python" if "CONDA" in methods else sys.executable
        start = shlex.join([python, str(self._home.runner), str(self.root)])
        # `exec`, so that a signal to the job reaches Python and not just its shell.
        return (
            "exec "
            + start.replace("{", "{{").replace("}", "}}")
            + " {params.kind} {wildcards.job:q} {threads} {log:q}"
        )

    def start(self) -> None:
        compute, on_cluster = self.config.compute, self._workflow.non_local_exec
        # A job that was given a GPU must use it or fail.
        must_use_gpu = compute.device == "auto" and on_cluster and self.config.cluster.gpus
        jobs = {name: vars(job) for name, job in self._jobs.items()}
        device = "cuda" if must_use_gpu else compute.device
        Orders(jobs, self._survey.downloads, device, compute.checkpoint_seconds, on_cluster).write(self.root)
        hooks.before_jobs(self.root, self._jobs.values(), self._survey.downloads)

    def succeed(self) -> None:
        hooks.after_success(self.root)
        self._finished = not survey(self.config, self._home).stale
        if self._finished and (count := hooks.set_aside_outdated(self.root, self._makers)):
            folder = self.root / hooks.OUTDATED
            print(
                f"Moved {count} outdated results that the study no longer has to {folder}.", file=sys.stderr
            )

    def fail(self) -> None:
        self._last_words, self._finished = hooks.after_failure(self.root, self._jobs.values()), True

    def _say_last_words(self) -> None:
        if self._finished:
            print(self._last_words, file=sys.stderr)
