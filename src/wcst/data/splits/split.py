"""A split, and its files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.csvfile import read_csv, write_csv
from wcst.data.images import Images
from wcst.data.splits.pairings import Pairing
from wcst.data.splits.part import Part
from wcst.files import check_format, read_json, write_json

FORMAT = 2
LABEL = "(label)"
"""The column that format 2 adds where a cue's predictivity is under 1. Other splits stay in format 1."""


@dataclass(frozen=True)
class Split:
    """`table` has a row for each use of a picture: the class of each cue in the set, the value of others."""

    images: Images
    table: pd.DataFrame
    class_names: dict[str, list[str]]
    """By cue, in the order of their labels."""
    pairing: Pairing = ()
    """Where the config has each of those classes. Empty is the config's own order."""

    @property
    def orders(self) -> Pairing:
        return self.pairing or (tuple(range(self.classes)),) * len(self.cues)

    @property
    def pairing_in_words(self) -> str:
        """The classes that meet on the diagonal, as in "red + square; green + heart"."""
        return "; ".join(" + ".join(names) for names in zip(*self.class_names.values(), strict=True))

    @property
    def cues(self) -> tuple[str, ...]:
        return tuple(self.class_names)

    @property
    def classes(self) -> int:
        return len(self.class_names[self.cues[0]])

    @cached_property
    def diagonal(self) -> Part:
        """Training pictures on which every cue gives the label, or as often as its predictivity says."""
        return self.load(self.rows("diagonal"))

    @cached_property
    def full(self) -> Part:
        """Training pictures from every cell, labelled by the first cue until `labelled_by` names another."""
        return self.load(self.rows("full"))

    @cached_property
    def test(self) -> Part:
        """Held-out pictures from every cell."""
        return self.load(self.rows("test"))

    def rows(self, part: str) -> pd.DataFrame:
        return self.table[self.table["part"] == part]

    def labels(self, rows: pd.DataFrame) -> pd.Series:
        return rows[LABEL if LABEL in rows else self.cues[0]]

    def load(self, rows: pd.DataFrame) -> Part:
        tints = np.full((len(rows), 3), 255, np.uint8)
        if palette := self.images.palette:
            names = self.class_names.get(palette.cue)
            tints[:] = [palette.colors[names[value] if names else value] for value in rows[palette.cue]]
        cells = rows[list(self.cues)].to_numpy(np.int64)
        pixels = self.images.read(rows["row"].to_numpy())
        return Part(
            pixels, tints, cells, self.labels(rows).to_numpy(np.int64, copy=True), self.cues, self.classes
        )


def write_split(split: Split, path: Path) -> None:
    write_csv(path, split.table)
    version = FORMAT if LABEL in split.table else 1
    description: dict[str, Any] = {"format": version, "classes": split.class_names}
    if any(list(order) != sorted(order) for order in split.pairing):
        description["pairing"] = split.pairing
    write_json(path.with_suffix(".json"), description)


def read_split(path: Path, images: Images) -> Split:
    description = read_json(path.with_suffix(".json"))
    check_format(path, description["format"], FORMAT)
    pairing = tuple(map(tuple, description.get("pairing", ())))
    return Split(images, read_csv(path), description["classes"], pairing)
