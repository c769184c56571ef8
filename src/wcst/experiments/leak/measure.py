"""A control: the diagonal accuracy that a test set with copies of training pictures would show."""

import numpy as np
import pandas as pd

from wcst.data.splits.cells import Cells
from wcst.data.splits.part import Part


def copied_share(files: pd.DataFrame, cells: Cells, train_share: float) -> float:
    """The share of diagonal test files with a copy in training, had `files` been split one by one."""
    places = [
        pool[(label,) * len(cells.classes)]
        for pool in (cells.train, cells.test)
        for label in range(cells.count)
    ]
    copies = files["picture"].value_counts()[cells.pictures["picture"].iloc[np.concatenate(places)]]
    return float(np.average(1 - (1 - train_share) ** (copies - 1), weights=copies))


def with_crop_part1(files: pd.DataFrame) -> pd.DataFrame:
    """UTKFace's files as the paper lists them: those of the archive `crop_part1` twice.

    They are told by the day in their names: 9,772 are from 11 January 2017 or before, and it has 9,780.
    """
    files = files.drop_duplicates("source")
    days = files["source"].str.extract(r"_(20\d{6})", expand=False)
    return pd.concat([files, files[days <= "20170111"]])


def with_leak(diagonal: Part, test: Part, share: float, seed: int = 0) -> tuple[Part, float]:
    """The diagonal test cells with a share of each replaced by training pictures, and the share reached.

    Training pictures repeat where a test cell needs more than there are.
    """
    random = np.random.default_rng(seed)
    clean = test[test.on_diagonal]
    # Where a predictivity is under 1, only some training pictures belong to a diagonal cell and its label.
    diagonal = diagonal[(diagonal.cells == diagonal.labels[:, None]).all(axis=1)]
    kept, leaked = [], []
    for label in range(test.classes):
        held_out = random.permutation(np.flatnonzero(clean.labels == label))
        count = round(share * len(held_out))
        kept.append(held_out[count:])
        leaked.append(np.resize(random.permutation(np.flatnonzero(diagonal.labels == label)), count))
    copies = diagonal[np.concatenate(leaked)]
    return clean[np.concatenate(kept)] + copies, len(copies) / len(clean)
