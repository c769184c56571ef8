"""Held-out images that are copies of training images, though turned, mirrored, cropped or saved again.

An embedding proposes a few training images for each. A pair is confirmed if its keypoints fit one affine map,
and the two images then agree nearly everywhere: a shared watermark or backdrop gives keypoints too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.steps import count_pictures

MOST_CHECKED = 2000
"""Of more held-out images, a sample of so many is searched for near copies."""
_SIDE, _SMALLEST_SIDE = 160, 32
_RATIO, _PIXELS_OFF, _INLIERS = 0.75, 3, 20
_TILE, _FLAT = 32, 6
_ALIKE, _LEAST_OVERLAP, _NEARLY_EVERYWHERE = 0.6, 0.4, 0.85
_ROWS_AT_ONCE, _CACHED = 4096, 1024


class Space(NamedTuple):
    values: Any
    """An embedding with a row for each image, which may lie on disk."""
    neighbours: int


@dataclass(frozen=True)
class FoundCopies:
    original: np.ndarray
    """For each held-out row that is a copy, the training row that it is one of. For any other, -1."""
    is_exact: np.ndarray
    checked: np.ndarray
    """The held-out rows that were searched."""
    too_plain: int
    """How many of those are too small or too plain for keypoints, so that only an exact copy would show."""


class _Keyed(NamedTuple):
    grey: np.ndarray
    points: np.ndarray
    descriptors: Any


def find_copies(
    gallery: Gallery,
    spaces: Sequence[Space],
    pixels: np.ndarray,
    labels: np.ndarray,
    held_out: np.ndarray,
    trained: np.ndarray,
    threads: int = 1,
) -> FoundCopies:
    """`held_out` and `trained` are rows. `pixels` is equal for exact copies, and all of those are found."""
    first = pd.Series(trained, pixels[trained]).groupby(level=0).first()
    original = np.full(len(pixels), -1)
    original[held_out] = first.reindex(pixels[held_out], fill_value=-1)
    is_exact = original >= 0
    checked = np.sort(np.random.default_rng(0).permutation(held_out)[:MOST_CHECKED])
    rows = checked[~is_exact[checked]]
    if not len(rows):
        return FoundCopies(original, is_exact, checked, 0)

    candidates = np.hstack([_nearest(space, rows, trained) for space in spaces])
    keyed = lru_cache(_CACHED)(lambda row: _keyed(gallery(row).rgb()))
    found = _first_matches(gallery, keyed, rows, candidates, threads)
    too_plain, rows, found = int((found == -2).sum()), rows[found >= 0], found[found >= 0]

    # An image that also matches one of another class shares only its scene, as under a fixed camera.
    if len(rows):
        rivals = _nearest(Space(spaces[0].values, 2), rows, trained, unlike=(labels[found], labels))
        rivals[labels[rivals] == labels[found, None]] = -1
        is_copy = _first_matches(gallery, keyed, rows, rivals, threads) < 0
        original[rows[is_copy]] = found[is_copy]
    return FoundCopies(original, is_exact, checked, too_plain)


def _nearest(
    space: Space, rows: np.ndarray, among: np.ndarray, unlike: tuple[np.ndarray, np.ndarray] | None = None
) -> np.ndarray:
    """For each row, its neighbours by angle, the nearest first. The time grows as `among` does.

    `unlike` has a label for each row that its neighbours should lack, and the labels of all images.
    """

    def directions(rows: np.ndarray) -> np.ndarray:
        values = np.asarray(space.values[rows], np.float32)
        return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)

    own = directions(rows)
    best, cosines = np.empty((len(rows), 0), int), np.empty((len(rows), 0), np.float32)
    for start in range(0, len(among), _ROWS_AT_ONCE):
        chunk = among[start : start + _ROWS_AT_ONCE]
        new = own @ directions(chunk).T
        if unlike:
            new[unlike[0][:, None] == unlike[1][chunk]] = -np.inf
        cosines = np.hstack([cosines, new])
        best = np.hstack([best, np.broadcast_to(chunk, (len(rows), len(chunk)))])
        kept = np.argpartition(-cosines, min(space.neighbours, best.shape[1]) - 1)[:, : space.neighbours]
        best, cosines = (np.take_along_axis(each, kept, 1) for each in (best, cosines))
    return np.take_along_axis(best, np.argsort(-cosines, kind="stable"), 1)


def _first_matches(
    gallery: Gallery, keyed: Callable[[int], _Keyed], rows: np.ndarray, candidates: np.ndarray, threads: int
) -> np.ndarray:
    """Each row's first candidate that is confirmed, or -1, or -2 if it has too few keypoints to tell."""

    def first_match(place: int) -> int:
        image = gallery(rows[place]).rgb()
        if len((own := _keyed(image)).points) < _INLIERS:
            return -2
        mirrored = _keyed(ImageOps.mirror(image))
        for candidate in dict.fromkeys(candidates[place][candidates[place] >= 0].tolist()):
            if _is_copy(own, keyed(candidate)) or _is_copy(mirrored, keyed(candidate)):
                return candidate
        return -1

    found = []
    for match in mapped_ahead(first_match, range(len(rows)), threads):
        found.append(match)
        count_pictures(1)
    return np.array(found, int)


def _keyed(image: Image.Image) -> _Keyed:
    size = [max(round(side * _SIDE / max(image.size)), 1) for side in image.size]
    grey = np.asarray(image.convert("L").resize((size[0], size[1]), Image.Resampling.BICUBIC))
    if min(*image.size, *size) < _SMALLEST_SIDE:
        return _Keyed(grey, np.empty((0, 2)), None)
    points, descriptors = cv2.SIFT.create().detectAndCompute(grey, None)
    return _Keyed(grey, np.array([point.pt for point in points], np.float32), descriptors)


def _is_copy(own: _Keyed, other: _Keyed) -> bool:
    if min(len(own.points), len(other.points)) < _INLIERS:
        return False
    pairs = cv2.BFMatcher().knnMatch(own.descriptors, other.descriptors, k=2)
    matches = [best for best, second in pairs if best.distance < _RATIO * second.distance]
    if len(matches) < _INLIERS:
        return False
    ours = own.points[[match.queryIdx for match in matches]]
    theirs = other.points[[match.trainIdx for match in matches]]
    affine, inliers = cv2.estimateAffine2D(theirs, ours, ransacReprojThreshold=_PIXELS_OFF)
    return affine is not None and inliers.sum() >= _INLIERS and _agree(own.grey, other.grey, affine)


def _agree(own: np.ndarray, other: np.ndarray, affine: np.ndarray) -> bool:
    """Whether the other image, laid over this one, covers much of it and is alike in nearly every tile."""
    own, other = (cv2.GaussianBlur(each.astype(np.float32), (0, 0), 1.5) for each in (own, other))
    laid = cv2.warpAffine(other, affine, own.shape[::-1], borderValue=(np.nan,))
    alike = []
    for top in range(0, own.shape[0], _TILE):
        for left in range(0, own.shape[1], _TILE):
            ours, theirs = (each[top : top + _TILE, left : left + _TILE] for each in (own, laid))
            covered = ~np.isnan(theirs)
            if covered.sum() > _TILE**2 / 2 and max(ours[covered].std(), theirs[covered].std()) > _FLAT:
                ours, theirs = (each[covered] - each[covered].mean() for each in (ours, theirs))
                alike.append(ours @ theirs > _ALIKE * np.linalg.norm(ours) * np.linalg.norm(theirs))
    overlaps = (~np.isnan(laid)).mean() >= _LEAST_OVERLAP
    return bool(overlaps and alike and np.mean(alike) >= _NEARLY_EVERYWHERE)
