"""An architecture on a split: what every job that runs a model is about."""

import re
from dataclasses import dataclass
from typing import Any

from wcst.config.architectures import Architecture
from wcst.config.schema import Config
from wcst.errors import InputError
from wcst.experiments.workload import Sizes
from wcst.files import digest
from wcst.networks.training.settings import ENDLESS_SCHEDULES

_TEST_SIZE_GUESS = 8000
USUAL_SIDE = 224


def slug(text: str) -> str:
    """Users' text as a piece of a path. A hash keeps apart texts that differ only in what is dropped."""
    plain = re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:40]
    return text if plain == text else f"{plain or 'x'}-{digest(text)[:6]}"


@dataclass(frozen=True)
class Subject:
    study: Config
    dataset: str
    cue_set: str
    name: str
    """Of the architecture."""

    @property
    def architecture(self) -> Architecture:
        return self.study.architectures[self.name]

    @property
    def labels(self) -> dict[str, str]:
        return {"dataset": self.dataset, "cue_set": self.cue_set, "architecture": self.name}

    @property
    def cues(self) -> list[str]:
        return self.study.datasets[self.dataset].sets[self.cue_set].cues

    @property
    def classes(self) -> int:
        """L as far as the config tells it, for estimates."""
        return self.study.datasets[self.dataset].classes(self.cue_set) or 2

    @property
    def sizes(self) -> Sizes:
        per_cell = self.study.datasets[self.dataset].test_per_cell
        test = per_cell * self.classes ** len(self.cues) if per_cell else _TEST_SIZE_GUESS
        return Sizes(
            diagonal=self.study.split.diagonal_size,
            full=self.study.split.full_size,
            test=test,
            solutions_full=self.study.solutions_full_size,
            preference_epochs=self.epochs,
            preference_batch_size=self.study.preference.batch_size,
            preference_can_go_on=self.architecture.schedule in ENDLESS_SCHEDULES,
        )

    @property
    def side(self) -> int | None:
        """To which its model resizes the images, if it does. A model's own size is taken to be the usual."""
        size = self.architecture.design.size
        return USUAL_SIDE if size == "own" else size

    @property
    def epochs(self) -> int:
        """Of its preference runs."""
        return self.architecture.preference_epochs or self.study.preference.epochs

    def narrowed(self, width: int) -> dict[str, Any]:
        """The options that build it at ResNet20's w = `width`, or at that share of 16."""
        architecture, share = self.architecture, width / 16
        options = architecture.options
        if architecture.model == "ffnet":
            options = {"hidden": [max(1, round(units * share)) for units in options["hidden"]]}
        elif architecture.model == "vit":
            a_head = max(1, round(options["width"] * share / options["heads"]))
            options = options | {
                "width": a_head * options["heads"],
                "mlp": max(1, round(options["mlp"] * share)),
            }
        elif "width" in options:
            options = options | {"width": width}
        else:
            raise InputError(
                f"probes.architecture: `complexity` narrows a model, and {architecture.model} has no `width` "
                "among its options. Give it one, or leave `complexity` out of run.experiments."
            )
        return architecture.build_options(options)
