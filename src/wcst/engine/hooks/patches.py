"""Every method of Snakemake's that wcst replaces, and every private name that it uses. Hence the pin.

Snakemake judges by file times and by `.snakemake/`, and has no supported way to judge otherwise, nor to run
code around each job. Each replacement is called as `replacement(original, self, …)`.
"""

import functools
import gc
import inspect
from collections.abc import Callable
from importlib import metadata
from typing import Any, NamedTuple

from snakemake.api import WorkflowApi
from snakemake.common import Rules
from snakemake.dag import DAG, ScriptProcessor
from snakemake.executors.local import Executor as LocalExecutor
from snakemake.iocontainers import Namedlist
from snakemake.jobs import Job
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript
from snakemake.shell import shell
from snakemake.workflow import Workflow

from wcst.engine.hooks import planning, running, slurm
from wcst.engine.hooks.hook import has_hook
from wcst.errors import InputError


class Patch(NamedTuple):
    owner: type
    method: str
    parameters: str
    """The names of the original's parameters, as the replacement expects them."""
    replacement: Callable[..., Any]


PATCHES = (
    Patch(DAG, "update_needrun", "self create_inventory", planning.choose_jobs),
    Patch(DAG, "update_groups", "self", planning.arrange_jobs),
    Patch(DAG, "get_outputs_with_changes", "self change_type include_needrun", planning.list_changes),
    Patch(DAG, "check_incomplete", "self", planning.skip_check),
    Patch(DAG, "check_output_mtime", "self job expanded_output", planning.skip_check),
    Patch(ScriptProcessor, "process_job", "self job", planning.find_script),
    Patch(JobScheduler, "schedule", "self", running.run_all),
    Patch(LocalExecutor, "cached_or_run", "self job run_func args", running.run_one),
    Patch(PythonScript, "_execute_cmd", "self cmd kwargs", running.start_script),
)

PRIVATE_METHODS: dict[type, dict[str, str]] = {
    Job: {"_path_to_source_file": "self path"},
    Namedlist: {"_allitems": "self"},
    Workflow: {
        "_prepare_dag": "self forceall ignore_incomplete lock_warn_only nolock shadow_prefix",
        "_build_dag": "self",
    },
}
"""Those that wcst calls, with their parameters."""

PRIVATE_ATTRIBUTES: dict[type, tuple[str, ...]] = {
    DAG: ("_checkpoint_jobs", "_finished", "_len", "_n_until_ready", "_needrun", "_ready_jobs", "_reason"),
    Rules: ("_rules",),
    shell: ("_process_prefix",),
    WorkflowApi: ("_workflow",),
}
"""Those that wcst reads or writes. Writing to one that Snakemake no longer has would fail in silence."""


@functools.cache
def install() -> None:
    """Once in a process. Nothing is changed unless every method is there as expected."""
    for patch in PATCHES:
        require_method(patch.owner, patch.method, patch.parameters)
    for owner, methods in (PRIVATE_METHODS | {slurm.plugin.Executor: slurm.OVERRIDDEN}).items():
        for method, parameters in methods.items():
            require_method(owner, method, parameters)
    for owner, attributes in PRIVATE_ATTRIBUTES.items():
        for attribute in attributes:
            require_attribute(owner, attribute)
    for patch in PATCHES:
        _apply(patch)
    slurm.register()
    # Planning makes many objects that last, and each collection would walk them and all that is imported.
    gc.freeze()
    gc.set_threshold(50_000)


def require_method(owner: type, method: str, parameters: str) -> None:
    found = getattr(owner, method, None)
    if found is None or list(inspect.signature(found).parameters) != parameters.split():
        raise _has_changed(owner, method)


def require_attribute(owner: type, attribute: str) -> None:
    """No instance exists yet, so an attribute that the class lacks must be one that `__init__` names."""
    initialising = inspect.getattr_static(owner, "__init__")
    named = initialising.__code__.co_names if inspect.isfunction(initialising) else ()
    if not hasattr(owner, attribute) and attribute not in named:
        raise _has_changed(owner, attribute)


def _has_changed(owner: type, name: str) -> InputError:
    package = owner.__module__.partition(".")[0].replace("_", "-")
    return InputError(
        f"wcst does not work with {package} {metadata.version(package)}, whose {owner.__name__}.{name} "
        "has changed. Install the version in wcst's envs/requirements.txt."
    )


def _apply(patch: Patch) -> None:
    original = getattr(patch.owner, patch.method)

    @functools.wraps(original)
    def method(self: Any, *arguments: Any, **named: Any) -> Any:
        is_another_workflow = hasattr(self, "workflow") and not has_hook(self.workflow)
        if is_another_workflow:
            return original(self, *arguments, **named)
        return patch.replacement(original, self, *arguments, **named)

    setattr(patch.owner, patch.method, method)
