"""Breaking a shortcut with pictures on which the cues disagree."""

import numpy as np

from wcst.data.splits.part import Part


def reachable(shares: list[float], diagonal: Part, full: Part) -> list[float]:
    """The shares that `full` has pictures for. Those beyond give way to the largest that it has."""
    most = int((~full.on_diagonal).sum()) / len(diagonal)
    return sorted({min(share, most) for share in shares})


def with_counterexamples(diagonal: Part, full: Part, target: str, share: float, seed: int = 0) -> Part:
    """`diagonal` with a share replaced by off-diagonal pictures from `full`, labelled by `target`.

    The total and the labels' balance stay. A larger share keeps a smaller one's pictures, and the share
    falls short only where `full` has too few.
    """
    random = np.random.default_rng(seed)
    spare = full[~full.on_diagonal].labelled_by(target)
    spare, kept = _labels_in_turn(spare, random), _labels_in_turn(diagonal, random)
    count = min(round(share * len(diagonal)), len(spare))
    return spare[:count] + kept[count:]


def _labels_in_turn(part: Part, random: np.random.Generator) -> Part:
    """Shuffled, with labels 0, 1, … taking turns, so that every beginning is balanced."""
    turn = np.empty(len(part), int)
    for label in range(part.classes):
        rows = np.flatnonzero(part.labels == label)
        turn[rows] = random.permutation(len(rows))
    return part[np.lexsort((part.labels, turn))]
