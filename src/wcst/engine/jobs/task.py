"""All that a rule's script is told, and how the script starts.

Every script imports this module, so its code counts in every job's key. That is why it knows nothing of
Snakemake, records or the store: an edit to those remakes no result.
"""

import dataclasses
import inspect
import logging
import os
import signal
import sys
import typing
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar, TypeVar

from wcst.progress import PROGRESS, QUIET

Value = TypeVar("Value")


@dataclass
class Task:
    """One job, as its script's process sees it. Files go by their role, which is their name in the rule."""

    key: str
    title: str
    settings: dict[str, Any]
    """The rule's params, as JSON values."""
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    sources: dict[str, Path]
    """The files and folders that it reads and no rule makes."""

    # How to run. None of this is in the key.
    device: str = "cpu"
    threads: int = 1
    graphs: bool = False
    log: Path | None = None
    state: Path | None = None
    """Where a long job saves its state. It resumes only from a state that was saved under `state_key`."""
    state_key: str = ""
    checkpoint_seconds: float = 120.0

    # For the runner, which sees to it that the code that runs is the code in the key.
    planned_code: dict[Path, tuple[str, bytes]] = field(default_factory=dict)
    """The name and text of each module that counts in the key, by its file."""
    imports: set[str] = field(default_factory=set)
    """Every module that this code imports, installed ones too."""
    runs_users_code: bool = False
    """Whether the settings name a module of the user's, which may be in the working folder."""

    # What changes as the script runs.
    started: bool = False
    resumable: bool = False
    """Set by a script that will save its state and exit when `stopping` turns true."""
    stopping: bool = False
    used: dict[str, Any] = field(default_factory=lambda: {"loaded": {}})
    """For its records: the `device` and `precision` that it took, if it `trains`, and what it `loaded`."""
    is_unchanged: Callable[[dict[str, Any]], bool] = bool
    """From the runner: whether all that an earlier try `loaded` is still as it was."""

    current: ClassVar["Task | None"] = None
    """The task of this process, if the runner started it."""

    def input(self, role: str) -> Path:
        """The one file of a role."""
        (path,) = self.inputs[role]
        return path

    def setting(self, name: str, kind: type[Value]) -> Value:
        """A setting as a `kind`, which may be a dataclass or a dict of them."""
        return _typed(kind, self.settings[name])


def start(run: Callable[..., None]) -> None:
    """Call `run(task, …)` with those of the rule's params that it names, as the types that it gives them.

    A script that is run by hand takes its task from the record of the result on its command line.
    """
    task = Task.current
    if task:
        _stop_on_signals(task)
    else:
        from wcst.engine.jobs.alone import task_from_command_line

        task = Task(**task_from_command_line())
    task.started = True
    _start_logging(task)
    parameters = list(inspect.signature(run).parameters.values())[1:]
    settings = {
        parameter.name: task.setting(parameter.name, parameter.annotation)
        for parameter in parameters
        if parameter.name in task.settings
    }
    run(task, **settings)


def _typed(kind: Any, value: Any) -> Any:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        kinds = typing.get_type_hints(kind)
        return kind(**{name: _typed(kinds.get(name), item) for name, item in value.items()})
    if typing.get_origin(kind) is dict:
        _, kind_of_items = typing.get_args(kind)
        return {name: _typed(kind_of_items, item) for name, item in value.items()}
    return value


def _stop_on_signals(task: Task) -> None:
    def stop(number: int, _: FrameType | None) -> None:
        task.stopping = True
        if not task.resumable:
            raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)


def _start_logging(task: Task) -> None:
    logging.raiseExceptions = False  # A full disk is reported once, by the job.
    log = logging.getLogger("wcst")
    log.setLevel(logging.INFO)
    log.propagate = False
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setFormatter(logging.Formatter(f"[{task.title.replace('%', '%%')}] %(message)s"))
    if os.environ.get(QUIET) == PROGRESS:
        terminal.setLevel(logging.WARNING)
    log.handlers = [terminal]
    if task.log:
        file = logging.FileHandler(task.log, encoding="utf-8")
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        log.addHandler(file)
