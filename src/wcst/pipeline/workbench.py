"""What every script that runs a model starts from."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import nn

from wcst.csvfile import read_csv, write_csv
from wcst.models.build import build_model
from wcst.pipeline.loading import load_split
from wcst.pipeline.task import Task
from wcst.ranking import ranked
from wcst.splits.split import Split
from wcst.training.accuracy import unbiased_accuracy
from wcst.training.checkpoint import Checkpoint
from wcst.training.device import choose_device, resolve_precision
from wcst.training.loop import train
from wcst.training.pictures import Data
from wcst.training.settings import TrainSettings
from wcst.training.weights import read_weights


class Workbench:
    def __init__(self, task: Task) -> None:
        self.task, self.settings = task, task.settings
        self.seed: int = task.settings["seed"]
        self.device = choose_device(task.device)
        torch.set_num_threads(task.threads)
        name = torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "cpu"
        task.used.update(device=name, precision="float32", trains=False)

    @cached_property
    def split(self) -> Split:
        return load_split(self.task)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        task = self.task
        task.resumable = True
        return Checkpoint(task.state, task.state_key, task.checkpoint_seconds, lambda: task.stopping)

    @property
    def job(self) -> dict[str, Any]:
        """The keyword arguments that every long measurement takes."""
        return {"seed": self.seed, "device": self.device, "checkpoint": self.checkpoint}

    @property
    def shard(self) -> slice:
        index, count = self.settings["shard"]
        return slice(index, None, count)

    def model(self, weights: Path | None = None, options: dict[str, Any] | None = None) -> nn.Module:
        architecture = self.settings["architecture"]
        model = build_model(
            architecture["model"],
            self.split.classes,
            image_size=self.settings["image_size"],
            seed=self.seed,
            **(options or architecture["options"]),
        )
        if weights:
            model.load_state_dict(read_weights(weights)[0])
        return model.to(self.device)

    def training(self, section: str) -> TrainSettings:
        """The architecture's optimiser, with the epochs and batch of a section of the config."""
        schedule, precision = self.settings[section], self.settings["precision"]
        self.task.used.update(precision=resolve_precision(precision, self.device), trains=True)
        return TrainSettings(
            epochs=schedule["epochs"],
            batch_size=schedule["batch_size"],
            stop_below_error=schedule.get("error"),
            precision=precision,
            **self.settings["optimizer"],
        )

    def preference(self, data: Data, split: Split) -> dict[str, float]:
        """The accuracies of a new model trained as a preference run is."""
        model = self.model()
        train(model, data, self.training("preference"), **self.job)
        return unbiased_accuracy(model, split.test)

    def measured_order(self) -> list[str]:
        """The cues by their mean accuracy in the task's `reference` runs, the most preferred first."""
        runs = pd.concat(read_csv(path) for path in self.task.inputs["reference"])
        return ranked(runs.groupby("measure", sort=False)["accuracy"].mean().to_dict())

    def write(self, table: pd.DataFrame | list[Any], role: str = "table") -> None:
        write_csv(self.task.outputs[role], pd.DataFrame(table))
