"""Every method of Snakemake's that wcst replaces. They are why its version is pinned.

Snakemake judges by file times and by `.snakemake/`, and has no supported way to judge otherwise, nor to run
code around each job. Each replacement is called as `replacement(original, self, …)`.
"""

import functools
import gc
import inspect
from collections.abc import Callable
from importlib import metadata
from typing import Any, NamedTuple

from snakemake.dag import DAG
from snakemake.executors.local import Executor as LocalExecutor
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake.script import PythonScript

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
    Patch(JobScheduler, "schedule", "self", running.run_all),
    Patch(LocalExecutor, "cached_or_run", "self job run_func args", running.run_one),
    Patch(PythonScript, "_execute_cmd", "self cmd kwargs", running.start_script),
)


@functools.cache
def install() -> None:
    """Once in a process. Nothing is changed unless every method is there as expected."""
    for patch in PATCHES:
        require_method(patch.owner, patch.method, patch.parameters)
    for method, parameters in slurm.OVERRIDDEN.items():
        require_method(slurm.plugin.Executor, method, parameters)
    for patch in PATCHES:
        _apply(patch)
    slurm.register()
    gc.freeze()  # Planning makes many objects, and every collection would walk all that is imported.


def require_method(owner: type, method: str, parameters: str) -> None:
    found = getattr(owner, method, None)
    if found is None or list(inspect.signature(found).parameters) != parameters.split():
        package = owner.__module__.partition(".")[0].replace("_", "-")
        raise InputError(
            f"wcst does not work with {package} {metadata.version(package)}, whose {owner.__name__}.{method} "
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
