"""A data set: a store of images and a table with one column a cue."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.csvfile import read_csv, write_csv
from wcst.data.columns import BOOKKEEPING, POOL, RESERVED
from wcst.data.images import ArrayImages, Images, StoredImages, picture_id
from wcst.data.split_column import TRAIN
from wcst.errors import InputError


@dataclass(frozen=True)
class Dataset:
    """Images and their cues.

    Besides the cues, `table` has `source` (a file's name or a row number), `row` (the place in `images`),
    `picture` (equal for copies) and perhaps `group` (pictures that must stay in one pool) and `(pool)`
    (train, validation or test, where the user's table has a split of its own).
    """

    images: Images
    table: pd.DataFrame

    @property
    def cues(self) -> list[str]:
        applied = [self.images.palette.cue] if self.images.palette else []
        return applied + [name for name in self.table.columns if name not in BOOKKEEPING]

    @property
    def training_rows(self) -> pd.DataFrame:
        """All rows, unless the user's own split holds some out."""
        return self.table[self.table[POOL] == TRAIN] if POOL in self.table else self.table

    @classmethod
    def open(cls, folder: str | Path) -> "Dataset":
        """Open a prepared data set, such as `results/demo/data/dsprites`."""
        folder = Path(folder)
        if not (folder / "images.h5").is_file():
            raise InputError(f"{folder} has no images.h5. Name a folder like results/<study>/data/<name>.")
        return cls(StoredImages(folder / "images.h5"), read_csv(folder / "cues.csv"))

    @classmethod
    def from_arrays(
        cls, images: Any, cues: Mapping[str, Any] | pd.DataFrame, groups: Sequence[Any] | None = None
    ) -> "Dataset":
        """Wrap uint8 images, N×H×W×3 or N×H×W, and N values of each cue. An h5py data set stays on disk."""
        if not isinstance(cues, pd.DataFrame):
            cues = {name: _column(name, values) for name, values in cues.items()}
        table = pd.DataFrame(cues).reset_index(drop=True)
        if images.dtype != np.uint8 or images.ndim < 3 or images.shape[3:] not in ((), (1,), (3,)):
            raise InputError(f"images must be uint8 N×H×W×3 or N×H×W, not {images.dtype} {images.shape}.")
        if len(table) != len(images):
            raise InputError(f"There are {len(images)} images but {len(table)} values of each cue.")
        if taken := RESERVED.intersection(table.columns):
            raise InputError(f"A cue cannot be called {min(taken)!r}. Rename it.")
        table["source"] = table["row"] = np.arange(len(images))
        table["picture"] = [picture_id(image.tobytes()) for image in images]
        if groups is not None:
            table["group"] = list(groups)
        return cls(ArrayImages(images), table)


def _column(name: str, values: Any) -> Any:
    """A cue's values, which may have the shape N×1 or lie in an HDF5 file."""
    if isinstance(values, pd.Series | pd.Categorical | list):
        return values
    array = np.asarray(values)
    if array.ndim == 0 or array.size != len(array):
        raise InputError(f"The cue {name!r} has the shape {array.shape}. Give one value for each image.")
    return array.reshape(-1)


def write_cues(folder: Path, table: pd.DataFrame, skipped: Sequence[tuple[Any, str]]) -> None:
    """Write the table of cues, the list of what was skipped and why, and the counts of both."""
    skips = pd.DataFrame(sorted(skipped), columns=["source", "reason"])
    distinct = table["picture"].nunique()
    counts = {
        "found": len(table) + len(skips),
        **{f"skipped: {reason}": n for reason, n in skips["reason"].value_counts().sort_index().items()},
        "merged: a copy of another picture": len(table) - distinct,
        "distinct pictures": distinct,
    }
    write_csv(folder / "cues.csv", table)
    write_csv(folder / "skipped.csv", skips)
    write_csv(folder / "counts.csv", pd.DataFrame(counts.items(), columns=["what", "count"]))
