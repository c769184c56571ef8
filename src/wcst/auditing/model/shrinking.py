"""Editing a large photograph at a smaller size, where the model would not know the difference."""

from dataclasses import replace

import numpy as np

from wcst.auditing.inputs.picture import Gallery, Picture
from wcst.auditing.model.classifier import Classifier

_SMALLEST_SIDE = 384
_LARGEST_ERROR = 0.1  # As a share of the spread of what the model takes.


def shrinking(gallery: Gallery, model: Classifier) -> Gallery:
    """An image stays whole unless it reaches the model nearly the same either way."""

    def picture(row: int) -> Picture:
        whole = gallery(row)
        factor = min(whole.pixels.shape[:2]) // _SMALLEST_SIDE
        if factor < 2 or whole.pixels.dtype != np.uint8:
            return whole
        image = whole.rgb().reduce(factor)
        ours, theirs = model.prepare(image), model.prepare(whole.restored())
        if (
            ours.shape != theirs.shape
            or (ours - theirs).float().abs().mean() > _LARGEST_ERROR * theirs.float().std()
        ):
            return whole
        return replace(whole, pixels=np.asarray(image), original=image)

    return picture
