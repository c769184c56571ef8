"""All that wcst does to Snakemake without a documented way. It is why the versions are pinned.

Snakemake's own triggers go by file times and by `.snakemake/`, so a few of its methods are wrapped.
"""

import atexit
import functools
import gc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from snakemake.exceptions import RuleException
from snakemake.jobs import Job
from snakemake_interface_common.exceptions import WorkflowError

from wcst.config.load import validate
from wcst.config.schema import Config
from wcst.engine.pipeline.internals import planning, running, slurm
from wcst.engine.pipeline.internals.hook import Hook, refusing
from wcst.engine.pipeline.study import resolve
from wcst.errors import InputError


def open_study(workflow: Any, config: dict[str, Any]) -> Config:
    """The checked study. From now on its workflow's rules, whoever wrote them, are judged by their keys."""
    _wrap_snakemake()
    hook = workflow.wcst = getattr(workflow, "wcst", None) or Hook(workflow)
    with refusing():
        if hook.run.frozen:
            study = validate(hook.run.frozen["studies"][len(hook.run.studies)])
        else:
            # A module without `config:` has none of the files that the main Snakefile names.
            given = workflow.overwrite_configfiles or []
            own = [file for file in workflow.configfiles if file not in given] if config else []
            study = resolve(config, [*map(Path, own), *given], workflow.config_settings.config)
    hook.run.studies.append(study)
    if workflow.modifier.is_main_snakefile():  # A module's `config` may be its user's own.
        config.update(study.model_dump(mode="json"))
    return study


def fixed_outputs(rules: Any) -> Iterator[tuple[str, Any]]:
    """Each output of the rules so far that have no wildcards, after the name of its rule's file."""
    for proxy in rules._rules.values():
        if not proxy.rule.has_wildcards():
            yield from ((Path(proxy.rule.snakefile).stem, output) for output in proxy.output)


def build_dag(workflow_api: Any) -> Hook:
    """Judge a workflow's default targets, and run nothing."""
    try:
        workflow_api.dag()
        workflow = workflow_api._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=True, lock_warn_only=True)
        workflow._build_dag()
    except (WorkflowError, RuleException, SystemExit) as error:
        raise InputError(str(error).removeprefix("error: ")) from None
    if not hasattr(workflow, "wcst"):
        raise InputError(f"{workflow_api.snakefile} does not use wcst's rules. Name one that does.")
    atexit.unregister(workflow.wcst.say_last_words)
    return workflow.wcst


def stage_and_work(job: Job) -> tuple[str, dict[str, int]]:
    """The name of its rule's file, the pictures that it trains on and scores, and its memory."""
    kinds = "trained", "trained_expected", "scored", "mem_mb"
    return Path(job.rule.snakefile).stem, {kind: job.resources.get(kind, 0) for kind in kinds}


@functools.cache
def _wrap_snakemake() -> None:
    gc.freeze()  # Planning makes many objects, and every collection would walk all that is imported.
    for part in (planning, running, slurm):
        part.install()
