"""Growing or shrinking an edit's region to the smallest that keeps nearly all of its effect."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import ndimage

from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner
from wcst.auditing.edits.transplants import BORDER, Part

_STEP = 1 / 12
_WORTH_GROWING = 0.15  # What a step must add, as a share of the first region's effect.
_NEARLY_ALL = 0.93
_LARGEST_AREA = 1 / 3
_THICKEST_BORDER = 2 * BORDER


class _Effect:
    """How far an edit moves the logits toward the donors' classes, always on the same pairs.

    A part of a mark can flip every answer, but only the whole mark moves the logits all the way.
    """

    def __init__(self, examiner: Examiner, pairs: pd.DataFrame, limit: int) -> None:
        self._examiner, self._pairs, self._limit = examiner, pairs, limit
        self._unedited = self._margin(None)

    @property
    def affordable(self) -> bool:
        return self._examiner.passes + len(self._pairs) <= self._limit

    def of(self, edit: Edit) -> float:
        return self._margin(edit) - self._unedited

    def _margin(self, edit: Edit | None) -> float:
        return float(self._examiner.replies(self._pairs, [edit]).margin.mean())


def refined(edit: Edit, examiner: Examiner, pairs: pd.DataFrame, limit: int) -> Edit:
    """The window or frame with a better region. It stops before the examiner's passes exceed `limit`."""
    if examiner.passes + 3 * len(pairs) > limit:
        return edit
    effect = _Effect(examiner, pairs, limit)
    strongest = effect.of(edit)
    least_gain = _WORTH_GROWING * abs(strongest)
    sides = range(4) if edit.box else range(1)
    for side in sides:
        while effect.affordable and (larger := _moved(edit, side, outward=True)):
            size = effect.of(larger)
            if size <= strongest + least_gain:
                break
            edit, strongest = larger, size
    for side in sides:
        while effect.affordable and (smaller := _moved(edit, side, outward=False)):
            if effect.of(smaller) < _NEARLY_ALL * strongest:
                break
            edit = smaller
    return edit


def widened(edit: Edit) -> Edit:
    """With a margin around its region, so that no faint edge of a mark is left outside."""
    if edit.box:
        left, top, right, bottom = (np.array(edit.box) + _STEP * np.array([-1, -1, 1, 1])).clip(0, 1).tolist()
        return replace(edit, box=(left, top, right, bottom))
    if edit.border:
        return replace(edit, border=edit.border + _STEP / 2)
    if isinstance(edit, Part):
        halved = {row: mask.repeat(2, 0).repeat(2, 1) for row, mask in edit.masks.items()}
        return replace(edit, masks={row: ndimage.maximum_filter(mask, 3) for row, mask in halved.items()})
    return edit


def _moved(edit: Edit, side: int, outward: bool) -> Edit | None:
    """With the left, top, right or bottom edge moved, or None where it can go no further."""
    if edit.box is None:
        assert edit.border is not None
        thicker = edit.border + BORDER / 2
        return replace(edit, border=thicker) if outward and thicker < _THICKEST_BORDER + 1e-6 else None
    edges = [round(edge / _STEP) for edge in edit.box]
    away_from_centre = -1 if side < 2 else 1
    # It grows by two steps, so as to reach across a gap between the letters of a watermark.
    moved = edges[side] + away_from_centre * (2 if outward else -1)
    moved = min(max(moved, 0), round(1 / _STEP))
    if moved == edges[side]:
        return None
    edges[side] = moved
    left, top, right, bottom = (edge * _STEP for edge in edges)
    resized = replace(edit, box=(left, top, right, bottom))
    return resized if 0 < area(resized) <= _LARGEST_AREA + 1e-6 else None


def area(window: Edit) -> float:
    """As a share of the picture."""
    assert window.box is not None
    left, top, right, bottom = window.box
    return (right - left) * (bottom - top)
