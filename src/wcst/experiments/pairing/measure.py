"""The ways in which the cues' classes can meet on the diagonal."""

import itertools
import math

import numpy as np


def pairings(cues: int, classes: int, most: int = 12, seed: int = 0) -> list[tuple[tuple[int, ...], ...]]:
    """An order of classes for each cue: all (L!)^(K−1) pairings up to `most`, else a seeded sample.

    The first is always the split's own. The first cue keeps its order, since renaming labels is no change.
    """
    usual = tuple(range(classes))
    if math.factorial(classes) ** (cues - 1) <= most:
        return [(usual, *rest) for rest in itertools.product(itertools.permutations(usual), repeat=cues - 1)]
    random, found = np.random.default_rng(seed), [(usual,) * cues]
    while len(found) < most:
        drawn = (usual, *(tuple(random.permutation(classes).tolist()) for _ in range(cues - 1)))
        if drawn not in found:
            found.append(drawn)
    return found
