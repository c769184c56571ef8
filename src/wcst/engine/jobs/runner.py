"""A script's process: it runs just the code that was planned, and reports what it loaded or why it failed."""

import contextlib
import errno
import json
import os
import pickle
import platform
import resource
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wcst.engine.jobs.reading import Reading
from wcst.engine.jobs.task import Task
from wcst.engine.staleness import params  # noqa: F401  # Snakemake's preamble loads it, and not the job.
from wcst.engine.staleness.fingerprint import SCRIPT, UNCOUNTED_MODULES, Fingerprints, is_installed
from wcst.engine.staleness.syntax import parse
from wcst.errors import GPU_IS_FULL, DivergedError, InputError, is_gpu_full
from wcst.home import Home

OnImport = Callable[[str, Path, bytes], None]
"""Is told the name, file and text of a module that is about to run."""

_RECORDED_PACKAGES = (
    *("torch", "torchvision", "timm", "transformers"),
    *("numpy", "pandas", "scipy", "sklearn", "h5py", "PIL", "matplotlib", "jinja2"),
)
# torch writes modules of its own as it runs, at paths with these in them.
_GENERATED_MODULES = ("torchinductor_", "/.triton/", "_remote_module_non_scriptable")


def main(task_file: Path, script: str, watch_imports: Callable[[OnImport], None]) -> int:
    """Run a script on the pickled task, leave a report beside that, and return the exit status."""
    task: Task = pickle.loads(task_file.read_bytes())
    Task.current = task
    sys.argv = [script]
    # The script's own folder is off the path, and the working folder is on it only for the user's code.
    sys.path[:1] = [str(Path.cwd())] if task.runs_users_code else []

    code = _CodeWatch(task)
    own_files = [*task.sources.values(), *task.outputs.values()]
    own_files += [path for paths in task.inputs.values() for path in paths]
    reading = Reading(task.used["loaded"], code.users_files, own_files)
    at_the_start = Fingerprints(Home.installed(), dict(os.environ))
    task.is_unchanged = lambda loaded: not at_the_start.changed(loaded)
    report: dict[str, Any] = task.used
    try:
        watch_imports(code.on_import)
        if task.runs_users_code:
            reading.start(task.imports)
        runpy.run_path(script, run_name="__main__")
        reading.finish()
        report |= _peak_memory(is_on_a_gpu=report.get("device", "cpu") != "cpu")
    except Exception as error:
        if not task.started and not isinstance(error, InputError):
            traceback.print_exc()  # A user's own script fails as it would without wcst.
        report = {"error": explain(error, task.log)}
    finally:
        report["packages"] = _versions()
        report_file(task_file).write_text(json.dumps(report))
    return 1 if "error" in report else 0


def report_file(task_file: Path) -> Path:
    return task_file.with_suffix(".json")


class _CodeWatch:
    """Refuses a module that was edited since the job was planned, and notes one that was not foreseen."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._fingerprints = Fingerprints(Home.installed())
        # What is loaded by now serves the runner, and not the script.
        self._uncounted = {name for name in sys.modules if name.startswith("wcst.")} | set(UNCOUNTED_MODULES)
        self.users_files = {
            path for path, (name, _) in task.planned_code.items() if not name.startswith(("wcst.", SCRIPT))
        }

    def on_import(self, name: str, path: Path, source: bytes) -> None:
        if path in self._task.planned_code:
            planned_name, planned = self._task.planned_code[path]
            if source != planned and parse(source).fingerprint != parse(planned).fingerprint:
                raise edited_meanwhile([planned_name])
        elif self._counts(name, path):
            self._task.used["loaded"][name] = self._fingerprints.entry_of_module(name, path, source)
            if not name.startswith("wcst."):
                self.users_files.add(path)

    def _counts(self, name: str, path: Path) -> bool:
        if name in self._uncounted or any(part in str(path) for part in _GENERATED_MODULES):
            return False
        return name.startswith("wcst.") or not is_installed(path)


def _peak_memory(is_on_a_gpu: bool) -> dict[str, int]:
    """In SLURM's megabytes, of 2²⁰ bytes. A child's peak starts at its parent's, so the two are not added."""
    peak = max(
        resource.getrusage(whose).ru_maxrss for whose in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    in_bytes = {"peak_memory_mb": peak if sys.platform == "darwin" else 1024 * peak}
    if is_on_a_gpu:
        in_bytes["peak_gpu_memory_mb"] = sys.modules["torch"].cuda.max_memory_reserved()
    return {name: round(size / 2**20) for name, size in in_bytes.items()}


def _versions() -> dict[str, str]:
    loaded = (name for name in _RECORDED_PACKAGES if name in sys.modules)
    return {"python": platform.python_version()} | {
        name: str(sys.modules[name].__version__) for name in loaded
    }


def edited_meanwhile(modules: list[str]) -> InputError:
    return InputError(f"Code was edited after this run began: {', '.join(modules)}. Run the study again.")


def explain(error: BaseException, log: Path | None = None) -> str:
    """An error in one line, with the way out if there is a known one. Else its traceback goes to the log."""
    # This comes first, since an InputError may quote it from a user's module that it takes for broken.
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "The job ran out of memory. Run fewer jobs at once, or give it more."
    if isinstance(error, InputError | DivergedError):
        return str(error)
    if is_gpu_full(error):
        return f"{GPU_IS_FULL} A smaller batch_size needs less, and gives other results."
    code = getattr(error, "errno", None)
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{os.strerror(code)}. Make room, as with `wcst clean`, then run the same command again."
    if isinstance(error, OSError) and code in (errno.EROFS, errno.EACCES, errno.EPERM) and error.filename:
        path = Path(error.filename)
        is_temporary = path.name.startswith(".") and not path.exists()
        place = path.parent if is_temporary else path
        return f"{place}: {error.strerror}. Allow that, or work in a folder that you can write to."
    message = f"{type(error).__name__}: {error}"
    if log:
        with contextlib.suppress(OSError):
            with log.open("a", encoding="utf-8") as file:
                traceback.print_exception(error, file=file)
            message += " (the traceback is in the log)"
    return message
