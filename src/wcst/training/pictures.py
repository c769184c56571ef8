"""Data that lives on the device, and the batches cut from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from wcst.errors import InputError
from wcst.splits.part import Part


@dataclass(frozen=True)
class Pictures:
    inputs: Tensor
    labels: Tensor
    tints: Tensor | None = None
    """With tints, `inputs` are uint8 N×C×H×W pixels. Without, they go to the model as they are."""

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, rows: Tensor | slice, dtype: torch.dtype | None = None) -> Tensor:
        batch = self.inputs[rows] if self.tints is None else (self.inputs[rows] * self.tints[rows]).sub_(1)
        return batch.to(dtype) if dtype and batch.is_floating_point() else batch

    def slices(self) -> Iterator[slice]:
        """Batches for evaluation: large on a GPU, and on a CPU small enough to stay in its cache."""
        pixels = 1 << (16 if self.labels.device.type == "cpu" else 22)
        size = max(16, 3 * pixels // self.batch(slice(1)).numel())
        return (slice(start, start + size) for start in range(0, len(self), size))


Data = Part | Pictures | tuple[Tensor, Tensor]


def on_device(data: Data, device: torch.device) -> Pictures:
    """A part of a split, or a pair of tensors (inputs, labels), ready for a model on `device`."""
    if isinstance(data, Part):
        tints = torch.tensor(data.tints, dtype=torch.float32)[:, :, None, None] / (255 * 127.5)
        # Plain layout, since many models call `view`. Weights in channels_last carry the batch over to it.
        pixels = torch.from_numpy(data.pixels).permute(0, 3, 1, 2).contiguous()
        data = Pictures(pixels, torch.tensor(data.labels), tints)
    elif not isinstance(data, Pictures):
        data = Pictures(*data)
    if not len(data) or len(data.inputs) != len(data):
        raise InputError(f"There are {len(data.inputs)} inputs and {len(data)} labels. Give one each.")
    moved = None if data.tints is None else data.tints.to(device)
    return Pictures(data.inputs.to(device), data.labels.to(device), moved)
