"""What copies of training images do to an audit: which rows they take from it, and how they are told."""

import numpy as np
import pandas as pd

from wcst.auditing.copies import MOST_CHECKED, FoundCopies, Space, find_copies
from wcst.auditing.inputs.listing import FINDING
from wcst.auditing.inputs.picture import Gallery
from wcst.auditing.inputs.stream import Rows
from wcst.auditing.model.predict import Predicted
from wcst.auditing.outcome import Outcome, split_of
from wcst.auditing.predictions.result import Copies
from wcst.auditing.steps import step
from wcst.data.split_column import TRAIN, held_out


class Leaks:
    """Without training images there is nothing to find."""

    def __init__(self, predicted: Predicted, kept: Rows, gallery: Gallery, threads: int) -> None:
        self._rows, self._split = predicted.listing.rows, split_of(predicted).where(predicted.answers["read"])
        self._unseen = np.flatnonzero(self._split.notna() & (self._split != TRAIN))
        trained = np.flatnonzero(self._split == TRAIN)
        self.found: FoundCopies | None = None
        if not len(trained) or not len(self._unseen):
            return
        # A network's features survive turning and cropping. The looks still serve where those are poor.
        network = "embedding" if "embedding" in kept else "features" if predicted.head else None
        spaces = [Space(kept[network], 5)] if network else []
        spaces += [Space(kept[view], 2 if network else 4) for view in ("layout", "colour")]
        columns = [name for name in self._rows if name == "label" or name.startswith(FINDING)]
        labels = self._rows.groupby(columns, dropna=False).ngroup().to_numpy()
        with step("looking for copies", 2 * min(len(self._unseen), MOST_CHECKED)):
            pixels = predicted.answers["picture"]
            self.found = find_copies(gallery, spaces, pixels, labels, self._unseen, trained, threads)

    @property
    def left_out(self) -> np.ndarray | None:
        """The rows that count as training rows. None do if that would leave nothing to score."""
        if self.found is None:
            return None
        copies = self.found.original >= 0
        return copies if held_out(self._split.mask(copies, TRAIN)).any() else None

    def summary(self, outcome: Outcome) -> Copies | None:
        if (found := self.found) is None:
            return None
        scored = held_out(self._split).to_numpy() & (outcome.labels.codes >= 0)
        return Copies(
            held_out=len(self._unseen),
            checked=len(found.checked),
            found=int((found.original[found.checked] >= 0).sum()),
            too_plain=found.too_plain,
            accuracy_with=float(1 - outcome.wrong[scored].mean()) if scored.any() else outcome.audit.accuracy,
            are_left_out=self.left_out is not None,
        )

    def pairs(self) -> pd.DataFrame:
        """Each copy's `row` and `source`, with those of the training image that it is a copy of."""
        original = self.found.original if self.found else np.empty(0, int)
        rows, sources = np.flatnonzero(original >= 0), self._rows["source"].to_numpy()
        is_exact = self.found.is_exact[rows] if self.found else np.empty(0, bool)
        table = {"source": sources[rows], "copy_of": sources[original[rows]], "exact": is_exact}
        return pd.DataFrame(table | {"row": rows, "original": original[rows]})
