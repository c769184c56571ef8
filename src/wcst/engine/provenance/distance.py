"""How far apart two versions of a result are, in words."""

from pathlib import Path

import numpy as np
import safetensors.numpy
from PIL import Image

from wcst.csvfile import read_csv


def distance(old: Path, new: Path) -> str:
    if old.suffix == ".csv":
        return _tables(old, new)
    if old.suffix == ".safetensors":
        before, after = safetensors.numpy.load_file(old), safetensors.numpy.load_file(new)
        largest = max(np.abs(before[name] - after[name].astype(float)).max() for name in before)
        return f"the largest difference of a weight is {largest:.3g}"
    if old.suffix == ".png":
        first, second = (np.asarray(Image.open(path).convert("RGB")) for path in (old, new))
        if first.shape == second.shape:
            return f"{(first != second).any(axis=-1).mean():.2%} of the pixels differ"
    return f"{new.stat().st_size:,} bytes, against {old.stat().st_size:,} before"


def _tables(old: Path, new: Path) -> str:
    before, after = read_csv(old), read_csv(new)
    if before.shape != after.shape or list(before) != list(after):
        return f"(rows, columns) are {after.shape}, against {before.shape} before"
    differs = (before != after) & ~(before.isna() & after.isna())
    gaps = (before.select_dtypes("number") - after.select_dtypes("number")).abs().max().dropna()
    largest = f"; the largest difference is {gaps.max():.3g}, in {gaps.idxmax()}" if gaps.any() else ""
    return f"{differs.to_numpy().sum():,} of {before.size:,} cells differ{largest}"
