"""A model's trainable parameters as one vector, θ."""

import numpy as np
import torch
from torch import Tensor, nn


def trainable(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}


def vector_of(model: nn.Module) -> Tensor:
    return torch.cat([parameter.detach().reshape(-1) for parameter in trainable(model).values()])


def pieces(vector: Tensor, like: list[nn.Parameter]) -> list[Tensor]:
    parts = vector.split([parameter.numel() for parameter in like])
    return [part.view(parameter.shape) for part, parameter in zip(parts, like, strict=True)]


@torch.no_grad()
def load_vector(parameters: list[nn.Parameter], vector: Tensor) -> None:
    for parameter, piece in zip(parameters, pieces(vector, parameters), strict=True):
        parameter.copy_(piece)


def gaussian(like: Tensor, *seed: int) -> Tensor:
    """Drawn on the CPU, so that a seed gives the same direction on every device."""
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(like.shape, np.float32)).to(like)


def unit_direction(like: Tensor, *seed: int) -> Tensor:
    direction = gaussian(like, *seed)
    return direction / direction.double().norm()
