"""Which pictures are edited, and which give them their parts."""

from dataclasses import dataclass
from typing import NamedTuple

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
        return self.draw(self.edited[label], count)

    def toward(self, label: int, count: int) -> pd.DataFrame:
        """Pairs in which images of the other classes get something from this class. No image comes twice."""
        count = min(count, len(self._others(self.edited, label)))
        return self.with_donors(self.draw(self.donors[label], count))

    def with_donors(self, donors: np.ndarray) -> pd.DataFrame:
        """A pair for each of these donors, which are of one class."""
        others = self._others(self.edited, self.labels[donors[0]])
        return self._pairs(self.draw(others, len(donors)), donors)

    def away_from(self, label: int, count: int) -> pd.DataFrame:
        """Pairs in which pictures of this class get a part from the others."""
        return self._pairs(self.of_class(label, count), self.draw(self._others(self.donors, label), count))

    def _pairs(self, rows: np.ndarray, donors: np.ndarray) -> pd.DataFrame:
        """The `control` is a donor of the picture's own class, which leaves the same seams."""
        labels = self.labels[rows]
        controls = np.zeros_like(rows)
        for label in np.unique(labels):
            controls[labels == label] = self.draw(self.donors[label], int((labels == label).sum()))
        for place in np.flatnonzero(controls == rows):
            own_class = self.donors[labels[place]]
            controls[place] = self.random.choice(own_class[own_class != rows[place]])
        columns = {"row": rows, "said": labels, "donor": donors, "toward": self.labels[donors]}
        return pd.DataFrame(columns | {"control": controls})

    def draw(self, rows: np.ndarray, count: int) -> np.ndarray:
        """No row comes twice until all have come once."""
        rounds = -(-count // len(rows))
        return np.concatenate([self.random.permutation(rows) for _ in range(rounds)])[:count]

    @staticmethod
    def _others(by_class: dict[int, np.ndarray], label: int) -> np.ndarray:
        return np.concatenate([rows for other, rows in by_class.items() if other != label])


class Pools(NamedTuple):
    screening: Pool
    """To choose edits on."""
    fresh: Pool
    """To measure them on. It shares no unit (a patient) with the first."""
    held_out: pd.DataFrame
    """Each held-out `row` in a random order, with its `label` and what the model `said`, right or wrong."""

    @property
    def both(self) -> Pool:
        """For an edit that needs no choosing."""
        screening, fresh = self.screening, self.fresh
        edited = {label: np.append(rows, fresh.edited[label]) for label, rows in screening.edited.items()}
        donors = {label: np.append(rows, fresh.donors[label]) for label, rows in screening.donors.items()}
        return Pool(fresh.labels, edited, donors, fresh.random)


def make_pools(labels: np.ndarray, said: np.ndarray, trained: np.ndarray, units: np.ndarray) -> Pools:
    """`said` is the model's answer for a held-out row, and -1 for any other.

    A class with too few right answers is in neither pool. Donors are `trained` rows where a class has enough,
    since whatever the model learned is likeliest to be on those.
    """
    random, right = np.random.default_rng(0), (said == labels) & (said >= 0)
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
    rows = np.random.default_rng(0).permutation(np.flatnonzero(said >= 0))
    return Pools(screening, fresh, pd.DataFrame({"row": rows, "label": labels[rows], "said": said[rows]}))
