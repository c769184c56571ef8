"""Which pictures are edited, and which give them their parts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_FEWEST_SCREENED, _FEWEST_MEASURED = 2, 4
_FEWEST_TRAINING_DONORS = 18


@dataclass(frozen=True)
class Pool:
    """Rows to draw pairs from."""

    labels: np.ndarray
    """The class of every row of the listing."""
    edited: dict[int, np.ndarray]
    """By class, held-out rows that the model gets right."""
    donors: dict[int, np.ndarray]
    random: np.random.Generator

    def of_class(self, label: int, count: int) -> np.ndarray:
        return self._draw(self.edited[label], count)

    def toward(self, label: int, count: int) -> pd.DataFrame:
        """Pairs in which pictures of the other classes get a part from this class."""
        rows = self._draw(self._others(self.edited, label), count)
        return self._pairs(rows, self._draw(self.donors[label], count))

    def away_from(self, label: int, count: int) -> pd.DataFrame:
        """Pairs in which pictures of this class get a part from the others."""
        return self._pairs(self.of_class(label, count), self._draw(self._others(self.donors, label), count))

    def _pairs(self, rows: np.ndarray, donors: np.ndarray) -> pd.DataFrame:
        """The `control` is a donor of the picture's own class, which leaves the same seams."""
        labels = self.labels[rows]
        controls = np.zeros_like(rows)
        for label in np.unique(labels):
            controls[labels == label] = self._draw(self.donors[label], int((labels == label).sum()))
        for place in np.flatnonzero(controls == rows):
            own_class = self.donors[labels[place]]
            controls[place] = self.random.choice(own_class[own_class != rows[place]])
        columns = {"row": rows, "said": labels, "donor": donors, "toward": self.labels[donors]}
        return pd.DataFrame(columns | {"control": controls})

    def _draw(self, rows: np.ndarray, count: int) -> np.ndarray:
        """No row comes twice until all have come once."""
        rounds = -(-count // len(rows))
        return np.concatenate([self.random.permutation(rows) for _ in range(rounds)])[:count]

    @staticmethod
    def _others(by_class: dict[int, np.ndarray], label: int) -> np.ndarray:
        return np.concatenate([rows for other, rows in by_class.items() if other != label])


def make_pools(
    labels: np.ndarray, right: np.ndarray, trained: np.ndarray, units: np.ndarray, seed: int = 0
) -> tuple[Pool, Pool]:
    """One pool to choose edits on, and a fresh one to measure them on. They share no unit (a patient).

    `right` marks the held-out rows that the model gets right, and a class with too few of those is in
    neither pool. Donors are `trained` rows where a class has enough, since whatever the model learned is
    surest to be on those.
    """
    random = np.random.default_rng(seed)
    usable = pd.DataFrame({"label": labels, "unit": units, "right": right})[right | trained]
    first_rows = usable.sample(frac=1, random_state=random).drop_duplicates("unit")
    every_third = first_rows.sort_values(["right", "label"], kind="stable")["unit"].iloc[::3]
    for_screening = np.isin(units, every_third)

    screening, fresh = Pool(labels, {}, {}, random), Pool(labels, {}, {}, random)
    for label, of_class in usable.groupby("label"):
        rows = of_class.index.to_numpy()
        held_out, donors = rows[right[rows]], rows[trained[rows]]
        if (
            for_screening[held_out].sum() < _FEWEST_SCREENED
            or (~for_screening[held_out]).sum() < _FEWEST_MEASURED
        ):
            continue
        if len(donors) < _FEWEST_TRAINING_DONORS or len(np.unique(for_screening[donors])) < 2:
            donors = held_out
        for pool, belongs in ((screening, for_screening), (fresh, ~for_screening)):
            pool.edited[label] = held_out[belongs[held_out]]
            pool.donors[label] = donors[belongs[donors]]
    return screening, fresh
