"""How far apart two versions of a result are, in words."""

from pathlib import Path

import numpy as np
import safetensors.numpy
from PIL import Image

from wcst.csvfile import read_csv


def distance(old: Path, new: Path) -> str:
    if old.suffix == ".csv":
        return _between_tables(old, new)
    if old.suffix == ".safetensors":
        return _between_weights(old, new)
    if old.suffix == ".png":
        before = np.asarray(Image.open(old).convert("RGB"))
        after = np.asarray(Image.open(new).convert("RGB"))
        if before.shape == after.shape:
            return f"{(before != after).any(axis=-1).mean():.2%} of the pixels differ"
    return f"{new.stat().st_size:,} bytes, against {old.stat().st_size:,} before"


def _between_weights(old: Path, new: Path) -> str:
    before = safetensors.numpy.load_file(old)
    after = safetensors.numpy.load_file(new)
    largest = max(np.abs(before[name] - after[name].astype(float)).max() for name in before)
    return f"the largest difference of a weight is {largest:.3g}"


def _between_tables(old: Path, new: Path) -> str:
    before = read_csv(old)
    after = read_csv(new)
    if before.shape != after.shape or list(before) != list(after):
        return f"(rows, columns) are {after.shape}, against {before.shape} before"
    differs = (before != after) & ~(before.isna() & after.isna())
    text = f"{differs.to_numpy().sum():,} of {before.size:,} cells differ"
    gaps = (before.select_dtypes("number") - after.select_dtypes("number")).abs().max().dropna()
    if gaps.any():
        text += f"; the largest difference is {gaps.max():.3g}, in {gaps.idxmax()}"
    return text
