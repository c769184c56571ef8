"""The layer between a study's pictures and a model that wants them otherwise."""

from collections.abc import Sequence

import torch
from PIL.Image import Resampling
from torch import Tensor, nn


class AdaptPixels(nn.Module):
    """Takes RGB in [−1, 1]. Gives it at `size`, normalised by a `mean` and `std` of pixels in [0, 1].

    The whole picture is stretched. The central crop that many models are scored on could cut a cue off.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        size: Sequence[int],
        mean: Sequence[float],
        std: Sequence[float],
        is_bgr: bool = False,
        resampling: Resampling = Resampling.BILINEAR,
    ) -> None:
        super().__init__()
        self.size, self.is_bgr, self.resampling = tuple(size), is_bgr, resampling
        self.register_buffer("mean", 2 * torch.tensor(mean).view(3, 1, 1) - 1)
        self.register_buffer("deviation", 2 * torch.tensor(std).view(3, 1, 1))

    def forward(self, batch: Tensor) -> Tensor:
        if batch.shape[-2:] != self.size:
            batch = self._resized(batch)
        return ((batch.flip(1) if self.is_bgr else batch) - self.mean) / self.deviation

    def _resized(self, batch: Tensor) -> Tensor:
        if self.resampling == Resampling.NEAREST:
            return nn.functional.interpolate(batch, self.size, mode="nearest-exact")
        if self.resampling in (Resampling.BICUBIC, Resampling.LANCZOS):
            # It overshoots at an edge, and a processor's whole numbers cannot.
            return nn.functional.interpolate(batch, self.size, mode="bicubic", antialias=True).clamp(-1, 1)
        return nn.functional.interpolate(batch, self.size, mode="bilinear", antialias=True)

    def get_extra_state(self) -> Tensor:
        """Saved with the weights, which are right only for pictures as they were trained on."""
        return torch.tensor([self.is_bgr, self.resampling])

    def set_extra_state(self, state: Tensor) -> None:
        is_bgr, resampling = state.tolist()
        self.is_bgr, self.resampling = bool(is_bgr), Resampling(resampling)


def with_extra_state(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Weights of format 1 do not say how their first layer adapts pictures: always as RGB, and bilinearly."""
    if "0.deviation" not in state:
        return state
    return {"0._extra_state": torch.tensor([False, Resampling.BILINEAR])} | state
