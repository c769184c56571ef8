"""The subject: where the user says that the true evidence lies, as one box or as a mask for each image."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wcst.auditing.inputs.picture import Gallery, Picture, inside, stretched
from wcst.auditing.settings import check_box
from wcst.data.decode import UnreadableImage, open_mask
from wcst.data.image_table import locate_images
from wcst.errors import InputError

Subject = Callable[[int, int, int], np.ndarray]
"""From a row, and its image's height and width, to a mask of that size."""
_TRIED = 50
_NEARLY_ALL = 0.98


def with_subject(gallery: Gallery, subject: Subject) -> Gallery:
    def picture(row: int) -> Picture:
        found = gallery(row)
        return replace(found, subject=subject(row, *found.pixels.shape[:2]))

    return picture


def in_box(edges: Sequence[float]) -> Subject:
    check_box(edges)
    left, top, right, bottom = edges
    return lambda _, height, width: inside((left, top, right, bottom), height, width)


def in_files(folder: Path, images: Sequence[str]) -> Subject:
    """Each image's mask has its name, with any extension."""
    if not folder.is_dir():
        raise InputError(f"--subject {folder} is no folder of masks, and no box such as 0.2,0.2,0.8,0.8.")
    files = locate_images([os.path.splitext(image)[0] for image in images], folder)  # noqa: PTH122
    if lacking := [image for image, file in zip(images, files, strict=True) if file is None]:
        raise InputError(
            f"{folder} has no mask, or several, for {len(lacking):,} of the {len(images):,} images, such as "
            f"{lacking[0]}. Give each image a mask of its name, white on the subject and black elsewhere."
        )

    def read(row: int) -> np.ndarray:
        try:
            return open_mask(Path(str(files[row])).read_bytes())
        except (UnreadableImage, OSError) as error:
            raise InputError(
                f"The mask {files[row]} cannot be read: {error}. Save it again as a PNG."
            ) from None

    return _of_masks(read, len(files), lambda row: f"The mask {files[row]}")


def in_arrays(masks: Any, items: Sequence[int], count: int) -> Subject:
    """`items` has each row's place among the `count` masks that there must be."""
    if len(masks) != count:
        raise InputError(
            f"`subject` has {len(masks):,} entries. Give a box (left, top, right, bottom), or {count:,} "
            "masks: one for each item of the data, and then of any `train`."
        )

    def read(row: int) -> np.ndarray:
        mask = np.asarray(masks[items[row]]).squeeze()
        if mask.ndim != 2:
            raise InputError(f"Mask {items[row]} has the shape {mask.shape}. It must be height × width.")
        return mask > (0.5 if mask.dtype.kind == "f" else 0)

    return _of_masks(read, len(items), lambda row: f"Mask {items[row]}")


def _of_masks(read: Callable[[int], np.ndarray], rows: int, name: Callable[[int], str]) -> Subject:
    share = np.mean([read(row).mean() for row in np.random.default_rng(0).permutation(rows)[:_TRIED]])
    if not 0 < share < _NEARLY_ALL:
        raise InputError(
            f"The masks mark {'nearly all' if share else 'nothing'} of the images as the subject. Make them "
            "white on the subject and black (0) elsewhere."
        )

    def subject(row: int, height: int, width: int) -> np.ndarray:
        mask = read(row)
        aspect, is_oblong = mask.shape[1] / mask.shape[0], not math.isclose(height, width, rel_tol=0.05)
        if is_oblong and math.isclose(aspect, height / width, rel_tol=0.01):
            raise InputError(f"{name(row)} lies on its side, beside its upright image. Turn it upright too.")
        return stretched(mask, height, width)

    return subject
