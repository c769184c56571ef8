"""The schema of an architecture."""

import difflib
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, ValidationError, model_validator

from wcst.config.base import Section, first_problem, require_known
from wcst.data.users_code import is_reference, with_arguments
from wcst.errors import KeyProblem, suggestion
from wcst.experiments.keys import Epochs, Few, Item, NotNegative, Positive, Share, Width
from wcst.networks.loading.design import Design, names_weights
from wcst.networks.loading.hub import timm_name, torchvision_names
from wcst.networks.loading.names import is_model_folder, looks_like_a_path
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


class LibraryOptions(Section):
    pretrained: bool = False


BUILT_IN: dict[str, type[Section]] = {"ffnet": FFnetOptions, "resnet20": ResNetOptions, "vit": ViTOptions}
PerChannel = Annotated[list[Item], Field(min_length=3, max_length=3)]
FUNCTION_KEYS = ("augment", "loss", "optimizer")
Function = Any
"""A name, or `{function: name, <its arguments>}`. Its form is checked by hand, for a plainer message."""
_ON_THE_HUB = re.compile(r"[\w.-]+/[\w.-]+(@\S+)?")
_FOR_PIXELS = ("size", "mean", "std")


def check_model_name(key: str, what: str, name: str, also_known: Iterable[str] = ()) -> None:
    """Refuse a name that no loader takes. Whether the hub has one is found out when it is fetched."""
    if name in BUILT_IN or is_reference(name) or is_model_folder(name):
        return
    if "/" in name and looks_like_a_path(name):
        raise KeyProblem(key, f"{name} is no folder with a config.json. Weights go under `weights`.")
    if _ON_THE_HUB.fullmatch(name) or name in torchvision_names() or timm_name(name):
        return
    require_known(key, what, name, [*also_known, *BUILT_IN, *torchvision_names()])


class Architecture(Section):
    extends: str | None = None
    model: str
    title: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    size: Annotated[int, Field(ge=8, le=1024)] | Literal["own"] | None = None
    mean: PerChannel[float] | None = None
    std: PerChannel[Positive] | None = None
    optimizer: Function = "adam"
    augment: Function | None = None
    loss: Function | None = None
    frozen: bool = False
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
    def design(self) -> Design:
        """What the loader builds."""
        name = self.model
        if name not in BUILT_IN and is_model_folder(name):
            name = f"./{os.path.relpath(Path(name).expanduser())}"  # Records name no user's home.
        design = Design.named(name, self.options)
        keeps_head = self.trained and not self.weights and design.is_from_a_library
        for_pixels = self.model_dump(include=set(_FOR_PIXELS), exclude_none=True)
        return replace(design, keeps_head=keeps_head, **for_pixels)

    @property
    def own_functions(self) -> dict[str, Any]:
        """The user's `augment`, `loss` and `optimizer`, which only train as the preference test does."""
        given = {key: getattr(self, key) for key in FUNCTION_KEYS}
        return {key: value for key, value in given.items() if is_reference(with_arguments(value)[0])}

    @property
    def optimizing(self) -> dict[str, Any]:
        """What holds wherever it is trained. The probes take Adam in place of the user's own optimiser."""
        optimizer = "adam" if "optimizer" in self.own_functions else self.optimizer
        return {"optimizer": optimizer} | self.model_dump(
            include={"learning_rate", "momentum", "weight_decay"}
        )

    @property
    def scheduling(self) -> dict[str, Any]:
        """How its rate changes in a preference run. A key without effect is left out, to outdate nothing."""
        used = {"schedule"} if self.schedule != "constant" else set()
        used |= {"step_epochs", "step_factor"} if self.schedule == "step" else set()
        return self.model_dump(include=used | ({"warmup_epochs"} if self.warmup_epochs else set()))

    @property
    def preference_training(self) -> dict[str, Any]:
        """All that it says about the training of a preference run."""
        if "optimizer" in self.own_functions:  # That sets its own rate and decay.
            return self.scheduling | self.own_functions
        return self.optimizing | self.scheduling | self.own_functions

    def build_options(self, options: dict[str, Any] | None = None) -> dict[str, Any]:
        """The `options` of a job's settings, for these options in place of its own."""
        design = replace(self.design, arguments=options) if options else self.design
        return design.as_settings()["options"]

    @model_validator(mode="after")
    def _known(self) -> "Architecture":
        self.trained = self.trained or bool(self.weights)
        self._check_functions()
        check_model_name("model", "model", self.model)
        for key in _FOR_PIXELS:
            if self.model in BUILT_IN and getattr(self, key):
                raise KeyProblem(key, f"{self.model} takes the study's images as they are. Set image_size.")
        if is_reference(self.model):
            return self
        try:
            self.options = self._checked_options()
        except ValidationError as error:
            key, problem = first_problem(error)
            raise KeyProblem(f"options.{key}", problem) from None
        if self.trained and not self.weights and not self.options.get("pretrained"):
            raise KeyProblem("weights", "a trained model needs the path of its weights.")
        return self

    def _check_functions(self) -> None:
        for key in FUNCTION_KEYS:
            given = getattr(self, key)
            if key in self.own_functions or given in (get_args(Optimizer) if key == "optimizer" else [None]):
                continue
            if isinstance(given, dict):
                example = f'{{function: "methods:my_{key}", strength: 0.1}}'
                raise KeyProblem(
                    f"{key}.function", f"name a module:function beside its arguments, as in {example}."
                )
            if key == "optimizer":
                hint = suggestion(str(given), get_args(Optimizer))
                raise KeyProblem(key, f"there is no {given!r}. {hint} Or give module:function.")
            raise KeyProblem(key, f"{given!r} should be module:function, such as `methods:my_{key}`.")

    def _checked_options(self) -> dict[str, Any]:
        """With their defaults filled in. timm and transformers take more than can be listed here."""
        if self.model in BUILT_IN:
            return BUILT_IN[self.model].model_validate(self.options).model_dump()
        if "/" not in self.model and self.model in torchvision_names():
            return LibraryOptions.model_validate(self.options).model_dump()
        # transformers ignores an option that it does not know, so a misspelt `pretrained` is looked for.
        ours = {
            key: self.options[key]
            for key in difflib.get_close_matches("pretrained", self.options, cutoff=0.8)
        }
        default = {"pretrained": names_weights(self.model) and not self.weights}
        return self.options | LibraryOptions.model_validate(default | ours).model_dump()
