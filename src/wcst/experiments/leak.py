"""A control: the diagonal accuracy that a test set with copies of training pictures would show."""

import numpy as np

from wcst.splits.part import Part


def with_leak(diagonal: Part, test: Part, share: float, seed: int = 0) -> tuple[Part, float]:
    """The diagonal test cells with a share of each replaced by training pictures, and the share reached.

    Training pictures repeat where a test cell needs more than there are.
    """
    random = np.random.default_rng(seed)
    clean = test[test.on_diagonal]
    kept, leaked = [], []
    for label in range(test.classes):
        held_out = random.permutation(np.flatnonzero(clean.labels == label))
        count = round(share * len(held_out))
        kept.append(held_out[count:])
        leaked.append(np.resize(random.permutation(np.flatnonzero(diagonal.labels == label)), count))
    copies = diagonal[np.concatenate(leaked)]
    return clean[np.concatenate(kept)] + copies, len(copies) / len(clean)
