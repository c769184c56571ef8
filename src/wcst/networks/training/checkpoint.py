"""The state of a long job: the steps that are done, and the training that is under way."""

import hashlib
import json
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import safetensors.torch
import torch
from torch import Tensor

from wcst.files import atomic
from wcst.networks.training.weights import portable
from wcst.progress import Progress

FORMAT = 3
_MOST_UNREAD = 64
Item = TypeVar("Item")
State = tuple[dict[str, Tensor], dict[str, Any]]
log = logging.getLogger("wcst")


class Unforeseen(NamedTuple):
    """What a job depends on beyond its key, such as the variables that the user's code reads as it trains."""

    so_far: dict[str, Any]
    """It grows as the job runs. A job that resumes adds that of the try before it."""
    is_unchanged: Callable[[dict[str, Any]], bool]


class Checkpoint:
    """Saves every `seconds`, and at once when `stopping()` turns true, after which it exits.

    `key` stands for the job's settings, code and inputs: state under another key is not resumed.
    With no path nothing is saved.
    """

    def __init__(
        self,
        path: Path | None = None,
        key: str = "",
        seconds: float = 120.0,
        stopping: Callable[[], bool] = lambda: False,
        unforeseen: Unforeseen | None = None,
    ) -> None:
        self._unforeseen = unforeseen or Unforeseen({}, lambda _: True)
        self._path, self._key, self._seconds, self._stopping = path, key, seconds, stopping
        self._saved_at = time.monotonic()
        self._done: list[Any] = []
        self._unread: list[Tensor] = []
        self._place = 0
        self._training: State | None = None
        if path and path.exists():
            self._load(path)

    @property
    def saves(self) -> bool:
        return self._path is not None

    def sweep(self, items: Sequence[Item], measure: Callable[[Item], Any], unit: str = "points") -> list[Any]:
        """`measure` of each item, as JSON values. What an earlier try finished is not measured again.

        `measure` may give tensors of one shape. They are read many at a time, so that a GPU keeps working.
        """
        progress, first = Progress(unit, len(items)), self._place
        for count, item in enumerate(items, start=1):
            if self._place == len(self._done) + len(self._unread):
                found = measure(item)
                if isinstance(found, Tensor):
                    self._unread.append(found)
                else:
                    self._done.append(json.loads(json.dumps(found)))
                if len(self._unread) == _MOST_UNREAD:
                    self._read()
                self.save_if_due()
            self._place += 1
            progress.at(count)
        self._read()
        return self._done[first : self._place]

    def _read(self) -> None:
        if self._unread:
            self._done += torch.stack(self._unread).tolist()
            self._unread = []

    def take_training(self) -> State | None:
        state, self._training = self._training, None
        return state

    def save_if_due(self, training: Callable[[], State | None] | None = None) -> None:
        """`training` gives the state of the run that is under way, or None if that has to start afresh."""
        stopping = self._stopping()
        if self._path and (stopping or time.monotonic() - self._saved_at >= self._seconds):
            self._read()
            state = training() if training else None
            tensors, notes = state or ({}, None)
            header = {"format": FORMAT, "key": self._key, "done": self._done, "training": notes}
            header["unforeseen"] = dict(self._unforeseen.so_far)
            content = json.dumps(header).encode() + b"\n" + safetensors.torch.save(portable(tensors))
            with atomic(self._path) as temporary:
                temporary.write_bytes(hashlib.sha256(content).digest() + content)
            self._saved_at = time.monotonic()
        if stopping:
            log.warning("stopped by a signal; the next try resumes from here")
            raise SystemExit(143)

    def _load(self, path: Path) -> None:
        stored = path.read_bytes()
        checksum, content = stored[:32], stored[32:]
        if hashlib.sha256(content).digest() != checksum:
            log.warning(f"the saved state {path.name} is damaged; starting afresh")
            return
        line, _, tensors = content.partition(b"\n")
        header = json.loads(line)
        is_this_jobs = (header["format"], header["key"]) == (FORMAT, self._key)
        if not is_this_jobs or not self._unforeseen.is_unchanged(header["unforeseen"]):
            log.warning(f"the saved state {path.name} is of other settings, code or inputs; starting afresh")
            return
        self._unforeseen.so_far.update(header["unforeseen"])
        self._done = header["done"]
        if header["training"] is not None:
            self._training = safetensors.torch.load(tensors), header["training"]
        log.info("resuming from the saved state")
