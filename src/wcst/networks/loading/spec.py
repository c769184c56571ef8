"""Which model to load, and how it wants its pictures."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ModelSpec:
    name: str
    """`module:function`, a torchvision or timm name, or a Hugging Face model's name or folder."""
    weights: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    transform: str | None = None
    size: list[int] | None = None
    """Height and width."""
    mean: list[float] | None = None
    std: list[float] | None = None
