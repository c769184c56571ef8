"""dSprites (Matthey et al., 2017) as a data set: masks, their cues, and four colours to apply."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from wcst.data.dataset import write_cues
from wcst.data.images import Palette, picture_id, write_images
from wcst.progress import Progress

SHAPES = np.array(["square", "ellipse", "heart"])
PALETTE = Palette(
    "color", {"red": [255, 0, 0], "green": [0, 255, 0], "blue": [0, 0, 255], "white": [255, 255, 255]}
)
_SYMMETRY = np.array([4, 2, 1])
_AXES, _LAST_PLACE = {"x": 4, "y": 5}, 31
_STEPS_IN_A_TURN = 39  # Orientations 0 and 39 are the same picture.


def fold_orientation(shape: np.ndarray, orientation: np.ndarray, folding: str = "phase") -> np.ndarray:
    """The orientation index collapsed by the shape's symmetry, in [0, 1).

    `phase` is the share of the shape's period. `quadrant` is the share of a quarter turn, and NaN beyond it.
    `none` is the share of a whole turn, whatever the shape. All are computed in integers, so that equal
    angles stay equal.
    """
    if folding == "none":
        return orientation % _STEPS_IN_A_TURN / _STEPS_IN_A_TURN
    phase = orientation * _SYMMETRY[shape] % _STEPS_IN_A_TURN
    if folding == "phase":
        return phase / _STEPS_IN_A_TURN
    angle = phase * (4 // _SYMMETRY[shape])
    return np.where(angle < _STEPS_IN_A_TURN, angle / _STEPS_IN_A_TURN, np.nan)


def prepare_dsprites(
    latents: np.ndarray,
    masks: Iterable[np.ndarray],
    folder: Path,
    size: int,
    folding: str = "phase",
    axes: Iterable[str] = (),
) -> None:
    """Store batches of 64×64 masks, given dSprites' `latents_classes` for all of them.

    The position along each of `axes` is a cue too: `x` from 0 at the left to 1, and `y` from 0 at the top.
    """
    pictures: list[int] = []
    progress = Progress("images", len(latents))
    with write_images(folder / "images.h5", size, PALETTE) as writer:
        for batch in masks:
            packed = np.packbits(batch > 0, axis=-1)
            writer.append(packed)
            pictures += [picture_id(bits.tobytes()) for bits in packed]
            progress.at(writer.count)
    rows = np.arange(len(latents))
    table = pd.DataFrame(
        {
            "source": rows,
            "row": rows,
            "picture": pictures,
            "shape": pd.Categorical.from_codes(latents[:, 1], SHAPES),
            "scale": (5 + latents[:, 2]) / 10,
            "orientation": fold_orientation(latents[:, 1], latents[:, 3], folding),
            **{axis: latents[:, _AXES[axis]] / _LAST_PLACE for axis in axes},
        }
    )
    beyond = table["orientation"].isna()
    write_cues(folder, table[~beyond], [(row, "turned beyond the first quadrant") for row in rows[beyond]])
