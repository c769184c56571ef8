"""A script's process: it runs just the code that was planned, and reports what it loaded or why it failed."""

import contextlib
import errno
import json
import os
import pickle
import platform
import runpy
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wcst.engine.jobs.reading import Reading
from wcst.engine.jobs.task import Task
from wcst.engine.staleness import params  # noqa: F401  # Snakemake's preamble loads it, not the job.
from wcst.engine.staleness.fingerprint import SCRIPT, Fingerprints, is_installed
from wcst.engine.staleness.syntax import parse
from wcst.errors import GPU_IS_FULL, DivergedError, InputError
from wcst.home import Home

_PACKAGES = (
    *("torch", "torchvision", "timm", "transformers"),
    *("numpy", "pandas", "scipy", "sklearn", "h5py", "PIL", "matplotlib", "jinja2"),
)
_GENERATED = ("torchinductor_", "/.triton/", "_remote_module_non_scriptable")
Watcher = Callable[[str, Path, bytes], None]


@dataclass
class Ticket:
    """What the process that starts a script hands to it."""

    task: Task
    planned: dict[Path, tuple[str, bytes]]
    """The name and text of each module that counts in the job's key."""
    idle: set[Path]
    """The files of wcst that it may load, and that have no say in its result."""
    imports_from_here: bool
    """The settings name code of the user's, which may be in the working folder."""
    imports: set[str]
    """Every module that the job's code names."""


def main(ticket_file: str, script: str, watch: Callable[[Watcher], None]) -> int:
    """Run a script, and leave a report beside the ticket. `watch` tells of each file that is imported."""
    ticket: Ticket = pickle.loads(Path(ticket_file).read_bytes())
    task = Task.current = ticket.task
    sys.argv = [script]
    sys.path[:1] = [str(Path.cwd())] * ticket.imports_from_here
    loaded = task.used["loaded"] = {}
    fingerprints = Fingerprints(Home.installed())
    own = (module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "wcst")
    idle = ticket.idle | {Path(file).resolve() for file in own if file}

    users_files = {
        path for path, (name, _) in ticket.planned.items() if not name.startswith(("wcst.", SCRIPT))
    }
    inputs = [path for paths in task.inputs.values() for path in paths]
    reading = Reading(loaded, users_files, [*inputs, *task.sources.values(), *task.outputs.values()])

    def on_load(name: str, path: Path, source: bytes) -> None:
        counts = name.startswith("wcst.") or not is_installed(path)
        if expected := ticket.planned.get(path):
            if source != expected[1] and parse(source).fingerprint != parse(expected[1]).fingerprint:
                raise edited_meanwhile([expected[0]])
        elif counts and path not in idle and not any(part in str(path) for part in _GENERATED):
            loaded[name] = fingerprints.note(name, path, source)
            if not name.startswith("wcst."):
                users_files.add(path)

    report: dict[str, Any] = task.used
    try:
        watch(on_load)
        if ticket.imports_from_here:
            reading.start(ticket.imports)
        runpy.run_path(script, run_name="__main__")
        reading.finish()
    except Exception as error:
        if not task.started and not isinstance(error, InputError):
            traceback.print_exc()  # A user's own script, which fails as Python would have it.
        report = {"error": explain(error, task.log)}
    finally:
        versions = {name: str(sys.modules[name].__version__) for name in _PACKAGES if name in sys.modules}
        report["packages"] = {"python": platform.python_version(), **versions}
        Path(ticket_file).with_suffix(".json").write_text(json.dumps(report))
    return int("error" in report)


def edited_meanwhile(modules: list[str]) -> InputError:
    return InputError(f"Code was edited after this run began: {', '.join(modules)}. Run the study again.")


def explain(error: BaseException, log: Path | None = None) -> str:
    if isinstance(error, InputError | DivergedError):
        return str(error)
    if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
        return "The job ran out of memory. Run fewer jobs at once, or give it more."
    if type(error).__name__ == "OutOfMemoryError":  # torch's, which is not imported here.
        return f"{GPU_IS_FULL} A smaller batch_size needs less, and gives other results."
    code = getattr(error, "errno", None)
    if code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{os.strerror(code)}. Make room, as with `wcst clean`, then run the same command again."
    if isinstance(error, OSError) and code in (errno.EROFS, errno.EACCES, errno.EPERM) and error.filename:
        path = Path(error.filename)
        place = path.parent if path.name.startswith(".") and not path.exists() else path
        return f"{place}: {error.strerror}. Allow that, or work in a folder that you can write to."
    message = f"{type(error).__name__}: {error}"
    with contextlib.suppress(OSError):
        if log:
            with log.open("a", encoding="utf-8") as file:
                traceback.print_exception(error, file=file)
            message += " (the traceback is in the log)"
    return message
