"""All that a rule's script is told. It knows no results folder and no Snakemake."""

import dataclasses
import inspect
import logging
import signal
import sys
import typing
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any, ClassVar, TypeVar

Value = TypeVar("Value")


@dataclass
class Task:
    key: str
    title: str
    settings: dict[str, Any]
    inputs: dict[str, list[Path]]
    outputs: dict[str, Path]
    sources: dict[str, Path]
    device: str = "cpu"
    threads: int = 1
    graphs: bool = False
    log: Path | None = None
    state: Path | None = None
    state_key: str = ""
    checkpoint_seconds: float = 120.0
    resumable: bool = False
    """Set by a script that will save its state and exit when `stopping` turns true."""
    stopping: bool = False
    started: bool = False
    used: dict[str, Any] = field(default_factory=dict)
    """For its records: the `device` and `precision` that it took, if it `trains`, and what it `loaded`."""
    current: ClassVar["Task"]

    def input(self, role: str) -> Path:
        (path,) = self.inputs[role]
        return path

    def setting(self, name: str, kind: type[Value]) -> Value:
        return _typed(kind, self.settings[name])


def start(run: Callable[..., None]) -> None:
    """Call `run(task, …)` with the rule's params that it names, as the types that it gives them."""
    task = Task.current
    task.started = True
    _start_logging(task)

    def stop(number: int, _: FrameType | None) -> None:
        task.stopping = True
        if not task.resumable:
            raise SystemExit(128 + number)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    _, *parameters = inspect.signature(run).parameters.values()
    run(task, **{p.name: task.setting(p.name, p.annotation) for p in parameters if p.name in task.settings})


def _typed(kind: Any, value: Any) -> Any:
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        kinds = typing.get_type_hints(kind)
        return kind(**{name: _typed(kinds.get(name), item) for name, item in value.items()})
    if typing.get_origin(kind) is dict:
        return {name: _typed(typing.get_args(kind)[1], item) for name, item in value.items()}
    return value


def _start_logging(task: Task) -> None:
    logging.raiseExceptions = False  # A full disk is reported once, by the job.
    log, terminal = logging.getLogger("wcst"), logging.StreamHandler(sys.stderr)
    terminal.setFormatter(logging.Formatter(f"[{task.title.replace('%', '%%')}] %(message)s"))
    log.handlers, log.propagate = [terminal], False
    log.setLevel(logging.INFO)
    if task.log:
        log.addHandler(file := logging.FileHandler(task.log, encoding="utf-8"))
        file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
