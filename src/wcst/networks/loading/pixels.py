"""The layer between a study's pictures and a model that wants another size or scale."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class AdaptPixels(nn.Module):
    """Takes pixels in [−1, 1]. Gives them at `size`, normalised by a `mean` and `std` of pixels in [0, 1].

    The whole picture is stretched. The central crop that many models are scored on could cut a cue off.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, size: Sequence[int], mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.size = tuple(size)
        self.register_buffer("mean", 2 * torch.tensor(mean).view(3, 1, 1) - 1)
        self.register_buffer("deviation", 2 * torch.tensor(std).view(3, 1, 1))

    def forward(self, batch: Tensor) -> Tensor:
        batch = (batch - self.mean) / self.deviation
        if batch.shape[-2:] == self.size:
            return batch
        return nn.functional.interpolate(batch, self.size, mode="bilinear", antialias=True)
