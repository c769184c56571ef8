"""The schema of an architecture."""

import importlib
import re
from functools import cache
from typing import Any

from pydantic import Field, ValidationError, model_validator

from wcst.config.base import Section, first_problem, require_known
from wcst.errors import KeyProblem
from wcst.experiments.keys import Epochs, Few, NotNegative, Positive, Share, Width
from wcst.networks.training.settings import Optimizer, RateSchedule


class FFnetOptions(Section):
    hidden: list[Width] = Field([4096, 2048, 600, 300, 100], min_length=1, max_length=1000)


class ResNetOptions(Section):
    width: Width = 16


class ViTOptions(Section):
    patch: Few = 8
    width: Width = 192
    depth: Few = 12
    heads: Few = 3
    mlp: Width = 768

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> "ViTOptions":
        if self.width % self.heads:
            raise KeyProblem("width", f"{self.width} is no multiple of the {self.heads} heads.")
        return self


class ZooOptions(Section):
    pretrained: bool = False


BUILT_IN: dict[str, type[Section]] = {"ffnet": FFnetOptions, "resnet20": ResNetOptions, "vit": ViTOptions}
FUNCTION = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")


@cache
def torchvision_names() -> list[str]:
    """It takes seconds to import, so ask only about a name that is no other model's."""
    models = importlib.import_module("torchvision.models")
    return models.list_models(models)


class Architecture(Section):
    extends: str | None = None
    model: str
    options: dict[str, Any] = Field(default_factory=dict)
    optimizer: Optimizer = "adam"
    learning_rate: Positive = 0.001
    momentum: NotNegative = 0.0
    weight_decay: NotNegative = 0.0
    schedule: RateSchedule = "constant"
    warmup_epochs: NotNegative = 0.0
    step_epochs: Epochs = 30
    step_factor: Share = 0.1
    preference_epochs: Epochs | None = None
    trained: bool = False
    weights: str | None = None
    files: list[str] = Field(default_factory=list)

    @property
    def module(self) -> str:
        """The module of `wcst.networks.models` that builds it."""
        return self.model if self.model in BUILT_IN else "custom" if ":" in self.model else "zoo"

    @property
    def optimizing(self) -> dict[str, Any]:
        """What holds wherever it is trained."""
        return self.model_dump(include={"optimizer", "learning_rate", "momentum", "weight_decay"})

    @property
    def scheduling(self) -> dict[str, Any]:
        """How its rate changes in a preference run. A key without effect is left out, to outdate nothing."""
        used = {"schedule"} if self.schedule != "constant" else set()
        used |= {"step_epochs", "step_factor"} if self.schedule == "step" else set()
        return self.model_dump(include=used | ({"warmup_epochs"} if self.warmup_epochs else set()))

    def build_options(self, options: dict[str, Any] | None = None) -> dict[str, Any]:
        options = options or self.options
        if self.module == "custom":
            return {"function": self.model, "arguments": options}
        return {"network": self.model, **options} if self.module == "zoo" else options

    @model_validator(mode="after")
    def _known(self) -> "Architecture":
        self.trained = self.trained or bool(self.weights)
        if FUNCTION.fullmatch(self.model):
            return self
        if self.model not in BUILT_IN:
            require_known("model", "model", self.model, [*BUILT_IN, *torchvision_names()])
        if self.trained and not self.weights:
            raise KeyProblem("weights", "a trained model needs the path of its weights.")
        try:
            self.options = BUILT_IN.get(self.model, ZooOptions).model_validate(self.options).model_dump()
        except ValidationError as error:
            key, problem = first_problem(error)
            raise KeyProblem(f"options.{key}", problem) from None
        return self
