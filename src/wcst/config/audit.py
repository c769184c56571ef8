"""The `audit` section: a trained model, and the pictures to examine it on."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from wcst.auditing.settings import EDITS
from wcst.config.base import Section
from wcst.errors import KeyProblem, suggestion
from wcst.experiments.keys import Count, Positive, Seed, Several, Share

Three = Field(min_length=3, max_length=3)


class Model(Section):
    name: str
    weights: str | None = None
    options: dict[str, Any] = Field(default_factory=dict)
    files: list[str] = Field(default_factory=list)
    transform: str | None = None
    size: Annotated[list[Count], Field(min_length=2, max_length=2)] | None = None
    mean: Annotated[list[float], Three] | None = None
    std: Annotated[list[Positive], Three] | None = None

    @model_validator(mode="after")
    def _one_preparation(self) -> Self:
        if self.transform and (self.size or self.mean or self.std):
            raise KeyProblem(
                "transform", "it does the resizing and normalising. Drop it, or size, mean and std."
            )
        if (self.mean is None) != (self.std is None):
            raise KeyProblem("std" if self.mean else "mean", "give mean and std together.")
        return self


class Columns(Section):
    label: str | None = None
    cues: list[str] | None = None
    split: str | None = None
    group: str | None = None
    image_column: str | None = None
    kinds: dict[str, Literal["discrete", "continuous"]] = Field(default_factory=dict)
    sheet: str | None = None
    encoding: str | None = None


class Thresholds(Section):
    shortcut: Share
    clear: Share
    gap: Share
    levels: Several
    shift: Share
    shift_clear: Share


class Slices(Section):
    components: Count
    folds: Several
    seed: Seed


class Remedies(Section):
    pictures: Count
    edited_pictures: Count
    batch_size: Count
    learning_rate: Positive
    dro_step: Positive
    seed: Seed


def _known_edits(names: list[str]) -> list[str]:
    for name in names:
        if name not in EDITS and ":" not in name:
            raise ValueError(f"{name!r} is no built-in edit, nor module:function. {suggestion(name, EDITS)}")
    return list(dict.fromkeys(names))


class AuditSection(Section):
    model: Model | None
    classes: list[str] | None
    threshold: Annotated[float, Field(gt=0, lt=1)] | None
    table: str | None
    images: str | None
    columns: Columns
    thresholds: Thresholds
    embedding: Model | None
    slices: Slices
    edits: Annotated[list[str], AfterValidator(_known_edits)]
    tried: Annotated[
        list[Literal["last_layer", "balanced", "group_dro", "edited"]],
        AfterValidator(lambda names: list(dict.fromkeys(names))),
    ]
    remedies: Remedies

    @model_validator(mode="after")
    def _has_pictures(self) -> Self:
        if self.model and not self.images:
            raise KeyProblem("images", "a model is audited on pictures. Name their folder.")
        return self
