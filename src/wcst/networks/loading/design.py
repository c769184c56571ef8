"""A study's model, as its config, its jobs' settings and a call of `build_model` each describe it."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from wcst.networks.loading.hub import torchvision_names
from wcst.networks.loading.names import BUILT_IN, is_function, is_model_folder, split_revision

Size = int | Literal["own"]


@dataclass(frozen=True)
class Design:
    name: str
    """A built-in model, `module:function`, a torchvision or timm name, or a Hugging Face name or folder."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """For the function that builds it."""
    pretrained: bool = False
    keeps_head: bool = False
    """Whether a pretrained model keeps its published last layer, where it would get a new one."""
    size: Size | None = None
    """The pixels a side at which it gets its pictures. None leaves them at the study's size."""
    mean: list[float] | None = None
    std: list[float] | None = None

    @property
    def adapts_pixels(self) -> bool:
        """Whether it gets anything but the study's own pictures in [−1, 1]."""
        return bool(self.pretrained or self.size or self.mean or self.std)

    @property
    def is_from_a_library(self) -> bool:
        return self.name not in BUILT_IN and not is_function(self.name)

    @property
    def is_a_folder(self) -> bool:
        return self.is_from_a_library and is_model_folder(self.name)

    @property
    def has_published_files(self) -> bool:
        """Whether it may take weights or a description from the hub, from torchvision or from a folder."""
        return self.is_from_a_library and (self.pretrained or "/" in self.name or self.is_a_folder)

    @classmethod
    def named(cls, name: str, options: dict[str, Any]) -> "Design":
        """A model by its name, with the defaults that go with such a name.

        For a library's model, the `options` may hold any of this class's fields beside its arguments.
        """
        if name in BUILT_IN or is_function(name):
            return cls(name, options)
        given = {key: options[key] for key in _CHOICES if key in options}
        given.setdefault("pretrained", names_weights(name))
        # An untrained torchvision model is a plain architecture, like the paper's, for any size and scale.
        if given["pretrained"] or "/" in name or name not in torchvision_names():
            given.setdefault("size", "own")
        return cls(name, {key: value for key, value in options.items() if key not in _CHOICES}, **given)

    def as_settings(self) -> dict[str, Any]:
        """The `model` and `options` that a job's settings and its record hold.

        What is at its default is left out, so that a new field changes no stored result's settings.
        """
        if self.name in BUILT_IN:
            return {"model": self.name, "options": self.arguments}
        chosen = {key: getattr(self, key) for key in _CHOICES if getattr(self, key)}
        if is_function(self.name):
            return {
                "model": "custom",
                "options": {"function": self.name, "arguments": self.arguments} | chosen,
            }
        if self.arguments:
            chosen["arguments"] = self.arguments
        return {"model": "zoo", "options": {"network": self.name, "pretrained": self.pretrained} | chosen}

    @classmethod
    def from_settings(cls, model: str, options: dict[str, Any]) -> "Design":
        """The reverse of `as_settings`. Any other `model` is taken as a name."""
        if model not in ("custom", "zoo"):
            return cls.named(model, options)
        rest = dict(options)
        return cls(rest.pop("function" if model == "custom" else "network"), **rest)


_CHOICES = [each.name for each in fields(Design) if each.name not in ("name", "arguments")]


def names_weights(name: str) -> bool:
    """Whether a name stands for trained weights: a hub model, a folder, or a timm name with its tag."""
    bare = split_revision(name)[0].removeprefix("timm/")
    return "/" in bare or "." in bare or is_model_folder(name)
