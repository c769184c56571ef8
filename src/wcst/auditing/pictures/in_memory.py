"""A notebook's data: a `Dataset` or `DataLoader` of (picture, label), read one picture at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, Subset

from wcst.auditing.pictures.gallery import Picture
from wcst.errors import InputError

_SAMPLED_FOR_RANGE = 200
_MOST_CHANNELS = 16


@dataclass(frozen=True)
class Items:
    """The items by row. They are fetched when they are wanted, unless the data can only be iterated over."""

    fetch: Callable[[int], Any]
    indices: list[int]
    """Each row's index in the data set, whatever order a loader gives them in."""
    size: int
    """Of the whole data set, of which a loader's sampler may take a part."""

    def item(self, row: int) -> tuple[Tensor, Tensor]:
        """The picture as the model takes it, and its label."""
        item = self.fetch(self.indices[row])
        _check_pair(item)
        picture, label = item[:2]
        if not isinstance(picture, Tensor | np.ndarray):
            raise InputError(
                f"The data gives each picture as a {type(picture).__name__}. Give it the transform that "
                "makes the tensor which the model takes."
            )
        if picture.ndim not in (2, 3) or (picture.ndim == 3 and len(picture) > _MOST_CHANNELS):
            raise InputError(
                f"The data gives a picture of shape {tuple(picture.shape)}. It must be "
                "channels × height × width."
            )
        try:
            label = torch.as_tensor(label).cpu().squeeze()
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"The data gives the label {label!r}. Number the classes from 0.") from None
        return torch.as_tensor(picture).detach().cpu(), label

    def picture(self, row: int) -> Picture:
        """The picture on the scale of 0 to 255 that edits work on, and the way back to the model's."""
        tensor, _ = self.item(row)
        black, white = self._range
        step = (white - black) / 255

        def restore(pixels: np.ndarray) -> Tensor:
            values = torch.from_numpy(pixels * step + black).permute(2, 0, 1).contiguous()
            values = values if tensor.is_floating_point() else values.round()
            return (values[0] if tensor.ndim == 2 else values).to(tensor.dtype)

        return Picture((_channels_last(tensor) - black) / step, restore)

    @cached_property
    def _range(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's black and white: the usual ones if they fit, or else the extremes of a sample."""
        rows = np.random.default_rng(0).permutation(len(self.indices))[:_SAMPLED_FOR_RANGE]
        sample = (_channels_last(self.item(row)[0]) for row in rows)
        extremes = np.array([(values.min((0, 1)), values.max((0, 1))) for values in sample])
        darkest, brightest = extremes[:, 0].min(0), extremes[:, 1].max(0)
        for black, white in ((0, 1), (-1, 1), (0, 255)):
            fills_it = brightest.max() - darkest.min() > (white - black) / 4
            if darkest.min() >= black and brightest.max() <= white and fills_it:
                return np.full_like(darkest, black), np.full_like(darkest, white)
        return darkest, np.where(brightest > darkest, brightest, darkest + 1)


def items_of(data: Any) -> Items:
    if isinstance(data, DataLoader):
        items = _of_loader(data)
    elif isinstance(data, IterableDataset):
        items = _held(data)
    elif hasattr(data, "__getitem__") and hasattr(data, "__len__"):
        items = Items(data.__getitem__, list(range(len(data))), len(data))
    else:
        raise InputError(
            f"The data is a {type(data).__name__}. Give a Dataset or a DataLoader of (picture, label)."
        )
    if not items.indices:
        raise InputError("The data holds no picture. Give pictures that the model was not trained on.")
    return items


def class_names_of(data: Any) -> list[str] | None:
    """The names that a data set such as ImageFolder has for its classes."""
    while isinstance(data, DataLoader | Subset):
        data = data.dataset
    names = getattr(data, "classes", None)
    return [str(name) for name in names] if isinstance(names, list | tuple) else None


def _of_loader(loader: DataLoader[Any]) -> Items:
    dataset: Any = loader.dataset
    if loader.batch_sampler is None:
        return _held(loader)
    if isinstance(dataset, IterableDataset):
        return _held(item for batch in loader for item in _unbatched(batch))

    def fetch(index: int) -> Any:
        return _unbatched(loader.collate_fn([dataset[index]]))[0]

    # A shuffled loader that drops its last batch would give other pictures each time.
    sampler = getattr(loader.batch_sampler, "sampler", None)
    indices = sampler if sampler is not None else (index for batch in loader.batch_sampler for index in batch)
    return Items(fetch, sorted({int(index) for index in indices}), len(dataset))


def _held(items: Iterable[Any]) -> Items:
    held = list(items)
    return Items(held.__getitem__, list(range(len(held))), len(held))


def _unbatched(batch: Any) -> list[tuple[Any, Any]]:
    _check_pair(batch)
    return list(zip(batch[0], batch[1], strict=True))


def _check_pair(item: Any) -> None:
    if not isinstance(item, tuple | list) or len(item) < 2:
        raise InputError(f"The data gives a {type(item).__name__}. It must give pairs of (picture, label).")


def _channels_last(tensor: Tensor) -> np.ndarray:
    return tensor.float().reshape(-1, *tensor.shape[-2:]).permute(1, 2, 0).numpy()
