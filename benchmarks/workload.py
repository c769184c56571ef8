"""The pictures and models that both sides of a benchmark work on."""

import numpy as np
import torch
from torch import Tensor, nn

from wcst.data.renderer import render
from wcst.models.build import build_model
from wcst.splits.part import Part

CLASSES = 3


def sprites(count: int) -> Part:
    """64×64 sprites whose colour and shape both give the label."""
    random = np.random.default_rng(0)
    latents = random.integers([1, CLASSES, 6, 40, 32, 32], size=(count, 6))
    labels = latents[:, 1]
    tints = 255 * np.eye(CLASSES, dtype=np.uint8)[labels]
    cells = np.column_stack([labels, labels])
    return Part(255 * render(latents)[..., None], tints, cells, labels, ("color", "shape"), CLASSES)


def as_tensors(part: Part) -> tuple[Tensor, Tensor]:
    return torch.from_numpy(part.rgb()).permute(0, 3, 1, 2).contiguous() / 127.5 - 1, torch.tensor(
        part.labels
    )


def paper_model(name: str, state: dict[str, Tensor] | None = None) -> nn.Module:
    model = build_model(name, CLASSES)
    if state:
        model.load_state_dict(state)
    return model
