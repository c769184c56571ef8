"""The schema of an architecture."""

import importlib.util
import re
from functools import cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, model_validator

from wcst.config.base import Count, KeyProblem, NotNegative, Positive, Section, first_problem, require_known


class FFnetOptions(Section):
    hidden: list[Count] = Field([4096, 2048, 600, 300, 100], min_length=1)


class ResNetOptions(Section):
    width: Count = 16


class ViTOptions(Section):
    patch: Count = 8
    width: Count = 192
    depth: Count = 12
    heads: Count = 3
    mlp: Count = 768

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
    """Read from torchvision's source, since importing it takes seconds."""
    spec = importlib.util.find_spec("torchvision")
    files = sorted(Path(spec.origin).with_name("models").glob("*.py")) if spec and spec.origin else []
    registered = re.compile(r"^@register_model\(\).*?^def (\w+)", re.MULTILINE | re.DOTALL)
    return [name for file in files for name in registered.findall(file.read_text(encoding="utf-8"))]


class Architecture(Section):
    model: str
    options: dict[str, Any] = Field(default_factory=dict)
    optimizer: Literal["adam", "sgd"] = "adam"
    learning_rate: Positive = 0.001
    momentum: NotNegative = 0.0
    weight_decay: NotNegative = 0.0
    preference_epochs: Count | None = None
    trained: bool = False
    weights: str | None = None

    @property
    def module(self) -> str:
        """The module of `wcst.models` that builds it."""
        return self.model if self.model in BUILT_IN else "custom" if ":" in self.model else "zoo"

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
