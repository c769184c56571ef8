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


class Shared:
    """Makes the parameters views of one block of memory, so that a vector loads with one operator."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        self._parameters = parameters
        self._memory = parameters[0].new_empty(sum(parameter.numel() for parameter in parameters))
        self._views = self._laid_out(self._memory)
        # Weights in channels_last keep that layout, while a vector has every parameter in the plain one.
        self._order = None
        if not all(view.is_contiguous() for view in self._views):
            places = torch.arange(len(self._memory), dtype=torch.int32, device=self._memory.device)
            self._order = torch.empty_like(places)
            for view, piece in zip(self._laid_out(self._order), pieces(places, parameters), strict=True):
                view.copy_(piece)

    def _laid_out(self, memory: Tensor) -> list[Tensor]:
        parts = memory.split([parameter.numel() for parameter in self._parameters])
        strides = (torch.empty_like(parameter, device="meta").stride() for parameter in self._parameters)
        return [
            part.as_strided(parameter.shape, stride)
            for part, parameter, stride in zip(parts, self._parameters, strides, strict=True)
        ]

    @torch.no_grad()
    def load(self, vector: Tensor) -> None:
        if any(parameter.dtype != self._memory.dtype for parameter in self._parameters):
            load_vector(self._parameters, vector)
            return
        if self._order is None:
            self._memory.copy_(vector)
        else:
            torch.index_select(vector.to(self._memory), 0, self._order, out=self._memory)
        for parameter, view in zip(self._parameters, self._views, strict=True):
            if parameter.data_ptr() != view.data_ptr():  # At first, and after a layer has replaced its data.
                parameter.data = view
        torch.autograd.graph.increment_version(self._parameters)


def gaussian(like: Tensor, *seed: int) -> Tensor:
    """Drawn on the CPU, so that a seed gives the same direction on every device."""
    return torch.from_numpy(np.random.default_rng(seed).standard_normal(like.shape, np.float32)).to(like)


def unit_direction(like: Tensor, *seed: int) -> Tensor:
    direction = gaussian(like, *seed)
    return direction / direction.double().norm()
