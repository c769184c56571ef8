"""The user's `augment`: a function of a batch in [−1, 1], or one of torchvision's transforms."""

from typing import Any

import torch
from torch import Tensor

from wcst.errors import InputError
from wcst.networks.training.pictures import Pictures
from wcst.networks.training.users_functions import UsersFunction, described

_DARK_SHARE = 1 / 4
"""An image shows what happens to negative values if at least this share of its values are."""


class Augment:
    def __init__(self, given: Any, pictures: Pictures) -> None:
        self.given = UsersFunction("augment", given)
        transforms = [step for step in _steps(self.given.function) if _is_torchvisions(step)]
        if any(type(step).__name__ == "Normalize" for step in transforms):
            raise InputError(
                f"{self.given} normalises the images that are trained on, and no others. Take Normalize "
                "out, and give the architecture its `mean` and `std`."
            )
        self._is_a_transform = bool(transforms)
        self._black, self._white = _black_and_white(pictures)

    def __call__(self, batch: Tensor) -> Tensor:
        if self._is_a_transform:
            return self._as_in_a_dataset(batch)
        is_dark = batch < 0  # The function may change the batch in place.
        changed = self._checked(self.given(batch), batch)
        if _has_clamped(is_dark, changed):
            raise InputError(
                f"{self.given} sets negative values to 0, which erases the dark half of an image in "
                "[−1, 1]. Call it as `2 * f((batch + 1) / 2) - 1`, or name a torchvision transform itself."
            )
        return changed

    def _as_in_a_dataset(self, batch: Tensor) -> Tensor:
        """A transform wants values in [0, 1], and draws its random numbers once a call."""
        span = self._white - self._black
        images = (batch - self._black) / span if batch.is_floating_point() else batch
        changed = torch.stack([self._checked(self.given(image), image) for image in images])
        return changed * span + self._black if batch.is_floating_point() else changed

    def _checked(self, changed: Any, given: Tensor) -> Tensor:
        if not isinstance(changed, Tensor) or changed.ndim != given.ndim or len(changed) != len(given):
            raise InputError(
                f"{self.given} returns {described(changed)} for one of shape {tuple(given.shape)}. It "
                "must return a tensor of the same images, in the same order."
            )
        return changed.as_subclass(Tensor)


def _steps(transform: Any) -> list[Any]:
    """It and all that it is composed of."""
    inner = transform if isinstance(transform, torch.nn.Sequential) else getattr(transform, "transforms", ())
    is_a_list = isinstance(inner, list | tuple | torch.nn.Sequential | torch.nn.ModuleList)
    return [transform, *(step for each in (inner if is_a_list else ()) for step in _steps(each))]


def _is_torchvisions(step: Any) -> bool:
    return type(step).__module__.startswith("torchvision.transforms")


def _black_and_white(pictures: Pictures) -> tuple[float, float]:
    """A caller's own tensors may be in [0, 1] already, or normalised to a wider range than [−1, 1]."""
    if pictures.tints is not None:
        return -1, 1
    lowest, highest = (value.item() for value in pictures.inputs.aminmax())
    white = max(1, highest, -lowest)
    return 0 if lowest >= 0 else -white, white


def _has_clamped(was_dark: Tensor, changed: Tensor) -> bool:
    """Whether an image had many negative values, has none left, and has many zeros in their place.

    Blanking a whole image that had bright parts too is dropout, and no clamp.
    """
    dark, values = was_dark.reshape(len(changed), -1).float().mean(1), changed.reshape(len(changed), -1)
    zeros = (values == 0).float().mean(1)
    is_blanked = (zeros == 1) & (dark < 1)
    return bool(((dark >= _DARK_SHARE) & (values.amin(1) == 0) & (zeros >= dark / 2) & ~is_blanked).any())
