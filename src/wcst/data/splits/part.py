"""One part of a split, in memory."""

from dataclasses import dataclass, replace

import numpy as np

from wcst.errors import InputError, suggestion


@dataclass(frozen=True)
class Part:
    """Pictures, the class of each cue for each (`cells`, N×K), and the labels to train on."""

    pixels: np.ndarray
    tints: np.ndarray
    """N×3, 255 for a picture that has its own colours."""
    cells: np.ndarray
    labels: np.ndarray
    cues: tuple[str, ...]
    classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice) -> "Part":
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROWS})

    def __add__(self, other: "Part") -> "Part":
        joined = (np.concatenate([getattr(self, name), getattr(other, name)]) for name in _ROWS)
        pixels, tints, cells, labels = joined
        return Part(pixels, tints, cells, labels, self.cues, self.classes)

    @property
    def on_diagonal(self) -> np.ndarray:
        return (self.cells == self.cells[:, :1]).all(axis=1)

    @property
    def cell_numbers(self) -> np.ndarray:
        return np.ravel_multi_index(tuple(self.cells.T), (self.classes,) * len(self.cues))

    def labelled_by(self, cue: str) -> "Part":
        """The paper's D_k: the same pictures, with cue k's classes as their labels."""
        if cue not in self.cues:
            raise InputError(f"The cue set has no cue {cue!r}. {suggestion(cue, self.cues)}")
        return replace(self, labels=self.cells[:, self.cues.index(cue)])

    def thinned(self, most: int | None) -> "Part":
        """About `most` pictures, each cell keeping its share and at least one. None keeps all."""
        if most is None or most >= len(self):
            return self
        numbers = self.cell_numbers
        rows = [np.flatnonzero(numbers == cell) for cell in np.unique(numbers)]
        return self[np.concatenate([cell[: max(1, round(len(cell) * most / len(self)))] for cell in rows])]

    def rgb(self) -> np.ndarray:
        """The pictures as a model sees them, uint8 N×H×W×3."""
        return (self.pixels.astype(np.uint16) * self.tints[:, None, None] // 255).astype(np.uint8)


_ROWS = ("pixels", "tints", "cells", "labels")
