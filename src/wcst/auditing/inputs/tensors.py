"""Images that a torch data set gives, as the tensors that the model takes."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from wcst.auditing.inputs.images import Used
from wcst.auditing.inputs.items import Item, Items, class_names_of, items_of
from wcst.auditing.inputs.listing import FINDING, Listing, cue_name
from wcst.auditing.inputs.picture import Picture
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.inputs.subject import Subject, in_arrays, in_box
from wcst.auditing.predictions.coding import Coded, class_names
from wcst.balance.columns import Data, read_columns
from wcst.data.split_column import TEST, TRAIN
from wcst.errors import InputError

_SAMPLED = 200


class Tensors:
    """The rows of `data`, which are held out, and then those of any `train`."""

    def __init__(
        self,
        data: Any,
        train: Any = None,
        cues: Data | None = None,
        group: Sequence[Any] | None = None,
        classes: Sequence[Any] | None = None,
    ) -> None:
        self._held_out, self._train = items_of(data), None if train is None else items_of(train)
        self._classes, self._classes_of_data = classes, class_names_of(data)
        self._rows, self._cues = _described(self._held_out, cues, group)
        if self._train:
            sources = [f"training item {index}" for index in self._train.indices]
            trained = pd.DataFrame({"source": sources, "split": TRAIN})
            self._rows = pd.concat([self._rows, trained], ignore_index=True)
        self._labels: dict[int, np.ndarray] = {}

        rows = np.sort(np.random.default_rng(0).permutation(len(self._held_out.indices))[:_SAMPLED])
        extremes, labels = [], []
        for item in filter(None, self._held_out.fetch(rows)):
            values = _channels_last(item.picture)
            extremes.append((values.min((0, 1)), values.max((0, 1))))
            labels.append(item.label)
        if not labels:
            raise InputError("The loader leaves out every item. Check its data set and its collate_fn.")
        self._black, self._white = _black_and_white(np.array(extremes))
        seen = labels[0].size if labels[0].ndim else int(np.nanmax([0, *labels])) + 1
        self.likely_classes = len(
            classes if classes is not None else self._classes_of_data or range(max(seen, 2))
        )
        """By this the logits are told from anything else that the model returns."""

    def __len__(self) -> int:
        return len(self._rows)

    def scan(self, use: Callable[[int, Picture], Used], threads: int) -> Iterator[Used]:
        def used(numbered: tuple[int, Item]) -> Used:
            row, item = numbered
            self._labels[row] = item.label
            return use(row, self._as_picture(item.picture))

        parts = filter(None, (self._held_out, self._train))
        items = (item for part in parts for item in part.fetch(range(len(part.indices))))
        return mapped_ahead(used, ((row, item) for row, item in enumerate(items) if item), threads)

    def listing(self, outputs: int) -> Listing:
        read = sorted(self._labels)
        labels = _whole_labels(np.stack([self._labels[row] for row in read]))
        names = self._names(labels, outputs)
        if labels.ndim == 2:
            columns = pd.DataFrame(labels, read, [FINDING + name for name in names])
        else:
            columns = pd.Series(labels, read).map(dict(enumerate(names))).to_frame("label")
        notes = []
        if (taken := len(self._held_out.indices)) < self._held_out.size:
            notes.append(f"The loader's sampler takes {taken:,} of the {self._held_out.size:,} items.")
        skipped = pd.DataFrame(columns=["source", "reason"])
        rows = self._rows.join(columns)
        return Listing(rows, self._cues, {}, skipped, notes, outputs=names, training_has_cues=not self._cues)

    def picture(self, row: int) -> Picture:
        past = row - len(self._held_out.indices)
        (item,) = self._train.fetch([past]) if self._train and past >= 0 else self._held_out.fetch([row])
        if item is None:
            raise InputError(f"The data no longer gives {self._rows['source'][row]}. Run the audit again.")
        return self._as_picture(item.picture)

    def file_factors(self, rows: Sequence[int]) -> pd.DataFrame:
        return pd.DataFrame(index=range(len(rows)))

    def subject(self, given: Any) -> Subject:
        """From a box, or from a mask for each item."""
        if isinstance(given, str) or not hasattr(given, "__len__"):
            raise InputError("`subject` must be a box (left, top, right, bottom), or a mask for each item.")
        if len(given) and np.ndim(given[0]) == 0:
            return in_box(given)
        items, count = self._held_out.indices, self._held_out.size
        if self._train:
            items, count = (
                [*items, *(count + index for index in self._train.indices)],
                count + self._train.size,
            )
        return in_arrays(given, items, count)

    def _as_picture(self, tensor: Tensor) -> Picture:
        """On the scale of 0 to 255 that edits work on, with the way back to the model's."""
        black, step = self._black, (self._white - self._black) / 255

        def restore(pixels: np.ndarray) -> Tensor:
            values = torch.from_numpy(pixels * step + black).permute(2, 0, 1).contiguous()
            values = values if tensor.is_floating_point() else values.round()
            return (values[0] if tensor.ndim == 2 else values).to(tensor.dtype)

        return Picture((_channels_last(tensor) - black) / step, restore, tensor)

    def _names(self, labels: np.ndarray, outputs: int) -> list[str]:
        has_findings = labels.ndim == 2
        count = max(outputs, 2)  # One score stands for two classes.
        needed = labels.shape[1] if has_findings else int(np.nanmax([0, *labels])) + 1
        if needed > count or (has_findings and needed != outputs):
            raise InputError(f"The labels need {needed} outputs, and the model has {outputs}. Check both.")
        classes, of_data = self._classes, self._classes_of_data
        if classes is None:
            classes = of_data if of_data and len(set(of_data)) == len(of_data) == count else range(count)
        if len(classes) != count:
            raise InputError(
                f"`classes` has {len(classes)} names, and the model has {count}. Name each in order."
            )
        if not has_findings and pd.Series(labels).nunique() < 2:
            raise InputError("The images are all of one class. Give images of two classes or more.")
        return class_names(Coded(np.arange(0), []), list(classes))


def _described(
    items: Items, cues: Data | None, group: Sequence[Any] | None
) -> tuple[pd.DataFrame, list[str]]:
    """A listing's rows, still without the labels, and the names of its cues."""
    given = (
        {} if cues is None else {cue_name(str(name)): each for name, each in read_columns(cues, None).items()}
    )
    cue_names = list(given)
    if group is not None:
        given["group"] = read_columns({"group": group}, None)["group"]
    if given and not items.has_known_order():
        raise InputError(
            "The data comes in an order that changes, so no cue or group can be matched with its image. "
            "Give a Dataset with indices, or iterate without shuffling and with at most one worker."
        )
    rows = pd.DataFrame({"source": [f"item {index}" for index in items.indices], "split": TEST})
    for name, column in given.items():
        if len(column) != items.size:
            raise InputError(
                f"{name!r} has {len(column):,} rows, and the data set has {items.size:,} items. Give a "
                "row for each."
            )
        rows[name] = column.iloc[items.indices].reset_index(drop=True)
    return rows, cue_names


def _whole_labels(labels: np.ndarray) -> np.ndarray:
    """A class for each picture or, unless they are one-hot, a 0 or 1 for each finding. NaN is no label."""
    known = labels[~np.isnan(labels)]
    is_yes_or_no = labels.ndim == 2 and np.isin(known, (0, 1)).all()
    if not is_yes_or_no and (labels.ndim != 1 or (known % 1 != 0).any() or (known < 0).any()):
        raise InputError(
            "Each label must be a class's number from 0, or a 0 or 1 for each finding. Write NaN where "
            "there is none. A regression is not audited."
        )
    return labels.argmax(1) if is_yes_or_no and (labels.sum(1) == 1).all() else labels


def _black_and_white(extremes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's: the usual ones if they fit, or else the extremes of some pictures."""
    darkest, brightest = extremes[:, 0].min(0), extremes[:, 1].max(0)
    for black, white in ((0, 1), (-1, 1), (0, 255)):
        fills_it = brightest.max() - darkest.min() > (white - black) / 4
        if darkest.min() >= black and brightest.max() <= white and fills_it:
            return np.full_like(darkest, black), np.full_like(darkest, white)
    return darkest, np.where(brightest > darkest, brightest, darkest + 1)


def _channels_last(tensor: Tensor) -> np.ndarray:
    return tensor.float().reshape(-1, *tensor.shape[-2:]).permute(1, 2, 0).numpy()
