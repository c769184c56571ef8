"""Seeded draws that depend on a picture's content alone, so that copies and file order change nothing."""

import numpy as np
import pandas as pd

from wcst.data.columns import POOL
from wcst.data.split_column import TEST, TRAIN, held_out
from wcst.files import digest


def lottery(pictures: np.ndarray, seed: int, purpose: str) -> np.ndarray:
    """A number in [0, 1) for each picture id (the SplitMix64 finaliser)."""
    mixed = pictures.astype(np.uint64) + np.uint64(int(digest([seed, purpose])[:16], 16))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return ((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


def pool_units(table: pd.DataFrame) -> pd.Series:
    """An id for each row, shared by all that must stay in one pool: copies, groups, and their chains."""
    unit = table["picture"]
    if "group" not in table:
        return unit
    groups = pd.factorize(table["group"])[0]
    groups = np.where(groups < 0, -1 - np.arange(len(table)), groups)
    while True:
        merged = unit.groupby(groups).transform("min").groupby(table["picture"]).transform("min")
        if merged.equals(unit):
            return unit
        unit = merged


def given_pools(table: pd.DataFrame) -> pd.Series:
    """TRAIN or TEST for each row's picture, by the user's own split, or else why it is in neither pool.

    `group` holds the `pool_units`. No picture is tested if a copy of it, or one of its group, is trained on.
    """
    trained, pools = table[POOL] == TRAIN, pd.Series("kept for validation", table.index)
    pools[held_out(table[POOL]).groupby(table["picture"]).transform("any")] = TEST
    pools[(pools == TEST) & trained.groupby(table["group"]).transform("any")] = "its group is trained on"
    return pools.mask(trained.groupby(table["picture"]).transform("any"), TRAIN)
