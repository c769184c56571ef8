"""Training pictures on which each cue gives the label only so often (Hermann et al., 2023)."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

Labels = dict[tuple[int, ...], list[int]]
"""For each cell, the label of each picture to draw from it."""


def labels_by_cell(
    shares: Sequence[float], classes: int, most: int, available: Mapping[tuple[int, ...], int]
) -> Labels:
    """Equally many pictures of each label: `most`, or as many as the cells have pictures for."""
    each = most
    while True:
        offsets, found = Counter(map(tuple, _offsets(shares, classes, each).tolist())), Labels()
        for label in range(classes):
            for offset, count in offsets.items():
                found.setdefault(tuple((label + step) % classes for step in offset), []).extend(
                    [label] * count
                )
        supplied = min((available[cell] / len(labels) for cell, labels in found.items()), default=1)
        if supplied >= 1:
            return dict(sorted(found.items()))
        each = int(each * supplied)


def _offsets(shares: Sequence[float], classes: int, count: int) -> np.ndarray:
    """How far each cue's class lies from the label, for each of a label's pictures.

    A cue's misses are counted out, not drawn. They are spread evenly over the wrong classes and over what
    the earlier cues say, so that the cues are independent given the label.
    """
    found = np.zeros((count, len(shares)), int)
    for place, share in enumerate(shares if count else ()):
        misses = count - round(share * count)
        missing = np.diff((np.arange(count + 1) * misses + count // 2) // count) > 0
        found[missing, place] = 1 + np.arange(misses) % (classes - 1)
        found = found[np.lexsort(found.T[::-1])]
    return found
