"""A model's trainable parameters as one vector, θ."""

import math

import numpy as np
import torch
from torch import Tensor, nn

ALIGNMENT = 16
"""cuDNN reads a parameter so many bytes at a time, and faults on one that starts in between."""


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


def as_parameter(piece: Tensor, like: nn.Parameter) -> Tensor:
    """One of a vector's `pieces`, aligned and in the parameter's layout, so that a layer can use it."""
    is_aligned = piece.storage_offset() * piece.element_size() % ALIGNMENT == 0
    return piece if is_aligned and like.is_contiguous() else torch.empty_like(like).copy_(piece)


class Shared:
    """Makes the parameters views of one block of memory, so that a vector loads with one operator."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        self._parameters = parameters
        sizes = [parameter.numel() for parameter in parameters]
        at_a_time = ALIGNMENT // parameters[0].element_size()
        self._rooms = [math.ceil(size / at_a_time) * at_a_time for size in sizes[:-1]] + sizes[-1:]
        self._memory = parameters[0].new_empty(sum(self._rooms))
        self._views = self._laid_out(self._memory)
        # A vector has no gaps, and has every parameter in the plain layout, even one in channels_last.
        self._order = None
        if self._rooms != sizes or not all(view.is_contiguous() for view in self._views):
            places = torch.arange(sum(sizes), dtype=torch.int32, device=self._memory.device)
            self._order = places.new_zeros(len(self._memory))
            for view, piece in zip(self._laid_out(self._order), pieces(places, parameters), strict=True):
                view.copy_(piece)

    def _laid_out(self, memory: Tensor) -> list[Tensor]:
        strides = (torch.empty_like(parameter, device="meta").stride() for parameter in self._parameters)
        return [
            part.as_strided(parameter.shape, stride)
            for part, parameter, stride in zip(
                memory.split(self._rooms), self._parameters, strides, strict=True
            )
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
