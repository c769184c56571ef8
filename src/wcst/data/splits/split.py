"""A split, and its files."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.csvfile import read_csv, write_csv
from wcst.data.images import Images
from wcst.data.painting.cues import PaintedCue, check_repeatable, check_visible, level_names, painted
from wcst.data.splits.pairings import Pairing
from wcst.data.splits.part import Part
from wcst.files import check_format, read_json, write_json

FORMAT = 3
"""3 adds painted cues. A split is written in the earliest format that holds it."""
LABEL = "(label)"
"""The column that format 2 adds where a cue's predictivity is under 1."""
_CHECKED_AT_ONCE = 1024


@dataclass(frozen=True)
class Split:
    """`table` has a row for each use of a picture: the class of each cue in the set, the value of others."""

    images: Images
    table: pd.DataFrame
    class_names: dict[str, list[str]]
    """By cue, in the order of their labels."""
    pairing: Pairing = ()
    """Where the config has each of those classes. Empty is the config's own order."""
    painted: dict[str, PaintedCue] = field(default_factory=dict)
    """The cues that are drawn on its pictures as they are loaded, whether in the set or not."""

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
        part = self._bare(rows)
        if not self.painted:
            return part
        level_of = {name: level for level, name in enumerate(level_names(self.classes))}
        levels = {cue: np.array([level_of[name] for name in self._names(rows, cue)]) for cue in self.painted}
        pixels = painted(part.rgb(), self.painted, levels, self.classes)
        return replace(part, pixels=pixels, tints=np.full_like(part.tints, 255))

    def check_painters(self) -> None:
        """Run the user's own painters on every picture, so that none fails once models are training."""
        if all(cue.is_built_in for cue in self.painted.values()):
            return
        few = self._bare(self.table.iloc[:4]).rgb()
        check_repeatable(few, self.painted, self.classes)
        for cue in self.cues:
            if cue in self.painted:
                check_visible(few, self.painted, cue, self.classes)
        for start in range(0, len(self.table), _CHECKED_AT_ONCE):
            self.load(self.table.iloc[start : start + _CHECKED_AT_ONCE])

    def _bare(self, rows: pd.DataFrame) -> Part:
        """The pictures before anything is painted on them."""
        tints = np.full((len(rows), 3), 255, np.uint8)
        if palette := self.images.palette:
            tints[:] = [palette.colors[name] for name in self._names(rows, palette.cue)]
        cells = rows[list(self.cues)].to_numpy(np.int64)
        pixels = self.images.read(rows["row"].to_numpy())
        return Part(
            pixels, tints, cells, self.labels(rows).to_numpy(np.int64, copy=True), self.cues, self.classes
        )

    def _names(self, rows: pd.DataFrame, cue: str) -> list[str]:
        """Each row's value of a cue. The table has that of a cue in the set as the number of its class."""
        if cue in self.class_names:
            return [self.class_names[cue][number] for number in rows[cue]]
        return rows[cue].tolist()


def write_split(split: Split, path: Path) -> None:
    write_csv(path, split.table)
    description: dict[str, Any] = {"format": 2 if LABEL in split.table else 1, "classes": split.class_names}
    if split.painted:
        description |= {"format": 3, "painted": {name: asdict(cue) for name, cue in split.painted.items()}}
    if any(list(order) != sorted(order) for order in split.pairing):
        description["pairing"] = split.pairing
    write_json(path.with_suffix(".json"), description)


def read_split(path: Path, images: Images) -> Split:
    description = read_json(path.with_suffix(".json"))
    check_format(path, description["format"], FORMAT)
    pairing = tuple(map(tuple, description.get("pairing", ())))
    cues = {name: PaintedCue(**cue) for name, cue in description.get("painted", {}).items()}
    return Split(images, read_csv(path), description["classes"], pairing, cues)
