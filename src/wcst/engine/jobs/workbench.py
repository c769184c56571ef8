"""What every script that runs a model starts from."""

import ctypes
import platform
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import nn

from wcst.csvfile import write_csv
from wcst.data.images import StoredImages
from wcst.data.splits.split import Split, read_split
from wcst.engine.jobs.task import Task
from wcst.networks.loading.build import build_design, freeze_all_but_the_head
from wcst.networks.loading.design import Design
from wcst.networks.loading.fetched import Fetched
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.checkpoint import Checkpoint, Unforeseen
from wcst.networks.training.device import take_device
from wcst.networks.training.graphs import use_graphs
from wcst.networks.training.settings import Precision, TrainSettings
from wcst.networks.training.weights import read_weights

_TRIM_THRESHOLD, _MMAP_MAX = -1, -4


@dataclass(frozen=True)
class _Architecture:
    model: str
    options: dict[str, Any]


class Workbench:
    def __init__(self, task: Task) -> None:
        keep_freed_memory()
        self.task, self.seed = task, task.setting("seed", int)
        self.device = take_device(task.device)
        torch.set_num_threads(task.threads)
        use_graphs(task.graphs)
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "cpu"
        task.used.update(device=name, precision="float32")

    @cached_property
    def split(self) -> Split:
        return read_split(self.task.input("split"), StoredImages(self.task.input("images")))

    @cached_property
    def _published(self) -> Fetched | None:
        return Fetched.read(self.task.input("published")) if self.task.inputs.get("published") else None

    @cached_property
    def checkpoint(self) -> Checkpoint:
        task = self.task
        task.resumable = True
        read = Unforeseen(task.used["loaded"], task.is_unchanged)
        return Checkpoint(task.state, task.state_key, task.checkpoint_seconds, lambda: task.stopping, read)

    @property
    def job(self) -> dict[str, Any]:
        """The keyword arguments that every long measurement takes."""
        return {"seed": self.seed, "device": self.device, "checkpoint": self.checkpoint}

    @property
    def shard(self) -> slice:
        index, count = self.task.setting("shard", list)
        return slice(index, None, count)

    def model(self, weights: Path | None = None, options: dict[str, Any] | None = None) -> nn.Module:
        architecture = self.task.setting("architecture", _Architecture)
        design = Design.from_settings(architecture.model, options or architecture.options)
        image_size = self.task.setting("image_size", int)
        model = build_design(
            design, self.split.classes, image_size, self.seed, self._published, starts_a_run=not weights
        )
        if self.task.settings.get("frozen"):
            freeze_all_but_the_head(model, image_size)
        if weights:
            model.load_state_dict(read_weights(weights)[0])
        return model.to(self.device)

    def solution(self) -> tuple[nn.Module, str, dict[str, Any]]:
        """The input `solution`, its cue, and the facts that each measurement of it carries along."""
        notes = read_weights(path := self.task.input("solution"))[1]
        return self.model(path), notes.pop("cue"), notes

    def precision(self) -> Precision:
        """The study's, for work that bfloat16 serves. The job's records say what that came to."""
        precision: Any = self.task.setting("precision", str)
        self.task.used.update(precision=resolve_precision(precision, self.device))
        return precision

    def training(self, epochs: int, batch_size: int, /, **more: Any) -> TrainSettings:
        """The architecture's optimiser. `more` overrides any of its settings."""
        self.task.used.update(trains=True)
        keys, most_steps = self.task.setting("optimizer", dict) | more, self.task.settings.get("most_steps")
        return TrainSettings(epochs, batch_size, precision=self.precision(), most_steps=most_steps, **keys)

    def write(self, table: pd.DataFrame | list[Any], role: str = "table") -> None:
        write_csv(self.task.outputs[role], pd.DataFrame(table))


def keep_freed_memory() -> None:
    """By default glibc hands large blocks back at once, so every step faults its activations in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_MAX, 0)
        libc.mallopt(_TRIM_THRESHOLD, -1)
