"""Importing torch or seaborn takes longer than many a job, so jobs fork from a launcher that has them."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from wcst.config.schema import Compute
from wcst.engine.jobs.task import Task
from wcst.home import Home
from wcst.networks.cards import may_have_gpu

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
IMPORTED_AHEAD = {
    "pandas": "pandas",
    "scipy.stats": "scipy.stats",
    "matplotlib": "matplotlib.figure",
    "seaborn": "seaborn",
    "torch": "torch._dynamo",  # torch's optimisers import its compiler.
}
"""What is loaded ahead for a job that imports each key. None may start CUDA, which no fork survives."""
_SNAKEMAKES_PREAMBLE = ("snakemake.iocontainers", "snakemake.logging")


class _Setup(NamedTuple):
    """What a launcher is started with. Libraries read these variables as they are imported."""

    modules: tuple[str, ...]
    threads: int
    temporary_folder: str | None


class _Launcher:
    """A process of workflow/launch.py, which forks for one job at a time."""

    def __init__(self, setup: _Setup) -> None:
        read_requests, write_requests = os.pipe()
        read_replies, write_replies = os.pipe()
        command = [
            sys.executable,
            str(Home.installed().launcher),
            "--serve",
            str(read_requests),
            str(write_replies),
        ]
        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(setup.threads))
        if setup.temporary_folder:
            environment["TMPDIR"] = setup.temporary_folder
        self._process = subprocess.Popen(
            [*command, *_SNAKEMAKES_PREAMBLE, *setup.modules],
            pass_fds=(read_requests, write_replies),
            env=environment,
        )
        os.close(read_requests)
        os.close(write_replies)
        self._requests = os.fdopen(write_requests, "wb", buffering=0)
        self._replies = os.fdopen(read_replies)
        atexit.register(self._close)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, task_file: Path, script: str) -> int:
        """Returns the job's exit status."""
        with contextlib.suppress(BrokenPipeError):
            self._requests.write(json.dumps([str(task_file), script]).encode() + b"\n")
        if reply := self._replies.readline():
            return int(reply)
        return self._process.wait() or 1  # The launcher itself has died.

    def _close(self) -> None:
        self._requests.close()
        self._replies.close()
        self._process.wait()


_idle_launchers: dict[_Setup, list[_Launcher]] = defaultdict(list)
_lock = threading.Lock()


def may_fork(imports: Collection[str], compute: Compute) -> bool:
    """A job that may use a GPU is forked only if `compute.fork` asks for that."""
    may_use_gpu = "torch" in imports and compute.device != "cpu" and may_have_gpu()
    return compute.fork or not may_use_gpu


def run(task: Task, task_file: Path, script: str, temporary_folder: str | None) -> None:
    """Run a script in a fork of a launcher that suits it. Raises as `subprocess.run(check=True)` does."""
    modules = tuple(ahead for name, ahead in IMPORTED_AHEAD.items() if name in task.imports)
    setup = _Setup(modules, task.threads, temporary_folder)
    with _lock:
        launcher = _idle_launchers[setup].pop() if _idle_launchers[setup] else None
    if not launcher or not launcher.is_alive:
        launcher = _Launcher(setup)
    status = launcher.run(task_file, script)
    _idle_launchers[setup].append(launcher)
    if status:
        raise subprocess.CalledProcessError(status, script)
