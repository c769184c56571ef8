"""Importing torch or seaborn takes longer than many a job, so jobs fork from a process that has them."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from wcst.config.schema import Compute
from wcst.home import Home
from wcst.networks.cards import may_have_gpu

# What a job's code imports, and what is loaded ahead for it. torch's optimisers import its compiler.
# None of these may start CUDA, which does not survive a fork.
_AHEAD = {
    "pandas": "pandas",
    "scipy.stats": "scipy.stats",
    "matplotlib": "matplotlib.figure",
    "seaborn": "seaborn",
    "torch": "torch._dynamo",
}
_PREAMBLE = ("snakemake.iocontainers", "snakemake.logging")
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class _Parent:
    """A launcher that starts one job at a time."""

    def __init__(self, modules: tuple[str, ...], variables: tuple[tuple[str, str], ...]) -> None:
        (requests, ask), (hear, replies) = os.pipe(), os.pipe()
        command = [sys.executable, str(Home.installed().launcher), "--serve", str(requests), str(replies)]
        self._process = subprocess.Popen(
            [*command, *_PREAMBLE, *modules], pass_fds=(requests, replies), env=os.environ | dict(variables)
        )
        os.close(requests)
        os.close(replies)
        self._ask, self._hear = os.fdopen(ask, "wb", buffering=0), os.fdopen(hear)
        atexit.register(self._close)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, ticket: Path, script: str) -> int:
        with contextlib.suppress(BrokenPipeError):
            self._ask.write(json.dumps([str(ticket), script]).encode() + b"\n")
        return int(self._hear.readline() or self._process.wait() or 1)

    def _close(self) -> None:
        self._ask.close()
        self._hear.close()
        self._process.wait()


_idle: dict[object, list[_Parent]] = defaultdict(list)


def serves(imports: Collection[str], compute: Compute) -> bool:
    may_use_gpu = "torch" in imports and compute.device != "cpu" and may_have_gpu()
    return compute.fork or not may_use_gpu


def run(ticket: Path, script: str, imports: Collection[str], threads: int, scratch: str | None) -> None:
    modules = tuple(ahead for name, ahead in _AHEAD.items() if name in imports)
    variables = dict.fromkeys(THREADS, str(threads)) | ({"TMPDIR": scratch} if scratch else {})
    kind = modules, tuple(variables.items())
    try:
        parent = _idle[kind].pop()
    except IndexError:
        parent = None
    parent = parent if parent and parent.is_alive else _Parent(*kind)
    status = parent.run(ticket, script)
    _idle[kind].append(parent)
    if status:
        raise subprocess.CalledProcessError(status, script)
