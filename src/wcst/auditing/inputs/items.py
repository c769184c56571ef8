"""The items of a torch `Dataset` or `DataLoader`: each once, and in the data set's own order."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, Subset, WeightedRandomSampler

from wcst.errors import InputError

_PICTURE_KEYS = ("pixel_values", "image", "images", "img", "picture", "input", "inputs", "x", "data")
_LABEL_KEYS = ("label", "labels", "lab", "target", "targets", "class", "y")
_MOST_CHANNELS = 16
_LABELS_COMPARED = 64


class Item(NamedTuple):
    picture: Tensor
    """As the model takes it."""
    label: np.ndarray


class Indexed:
    """Items are fetched when they are wanted, by the workers and the `collate_fn` of the user's loader."""

    def __init__(self, dataset: Any, loader: DataLoader[Any] | None = None) -> None:
        self.size = len(dataset)
        self.indices = list(range(self.size)) if loader is None else _sampled(loader)
        """Each row's index in the data set."""
        self._wanted: list[list[int]] = []
        self._collate = _Alone(loader)
        self._turn = threading.Lock()
        kept = ("num_workers", "worker_init_fn", "multiprocessing_context") if loader is not None else ()
        workers = {name: getattr(loader, name) for name in kept}
        self._loader = DataLoader(
            dataset,
            batch_sampler=self._wanted,
            collate_fn=self._collate,
            persistent_workers=bool(workers.get("num_workers")),
            generator=torch.Generator(),
            **workers,
        )

    def fetch(self, rows: Iterable[int]) -> Iterator[Item | None]:
        """None stands for an item that the loader leaves out."""
        with self._turn:
            self._wanted[:] = [[self.indices[row]] for row in rows]
            for made in self._loader:
                items = _items_in(made, self._collate.makes_batches)
                yield items[0] if items else None

    def has_known_order(self) -> bool:
        return True


class Held:
    """The items of data that can only be iterated over."""

    def __init__(self, data: Any) -> None:
        self._data = data
        self._items = list(self._read())
        self.size = len(self._items)
        self.indices = list(range(self.size))

    def fetch(self, rows: Iterable[int]) -> Iterator[Item | None]:
        return (self._items[row] for row in rows)

    def has_known_order(self) -> bool:
        """Several workers take turns, and a stream may shuffle itself."""
        again = zip(self._items, islice(self._read(), _LABELS_COMPARED), strict=False)
        return getattr(self._data, "num_workers", 0) < 2 and all(
            np.array_equal(first.label, second.label, equal_nan=True) for first, second in again
        )

    def _read(self) -> Iterator[Item]:
        are_batches = isinstance(self._data, DataLoader) and self._data.batch_sampler is not None
        return (item for made in self._data for item in _items_in(made, are_batches))


Items = Indexed | Held


def items_of(data: Any) -> Items:
    loader = data if isinstance(data, DataLoader) else None
    dataset = data if loader is None else loader.dataset
    if isinstance(dataset, IterableDataset):
        items: Items = Held(data)
    elif hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__"):
        items = Indexed(dataset, loader)
    else:
        raise InputError(
            f"The data is a {type(data).__name__}. Give a Dataset or a DataLoader of (image, label)."
        )
    if not items.indices:
        raise InputError("The data holds no image. Give images that the model was not trained on.")
    return items


def class_names_of(data: Any) -> list[str] | None:
    """The names that a data set such as ImageFolder has for its classes."""
    while isinstance(data, DataLoader | Subset):
        data = data.dataset
    names = getattr(data, "classes", None)
    return [str(name) for name in names] if isinstance(names, list | tuple) else None


def _sampled(loader: DataLoader[Any]) -> list[int]:
    """A sampler that always takes the same items chooses a part. One that draws by chance stands for all."""
    sampler: Any = loader.sampler if loader.batch_sampler is None else loader.batch_sampler
    sampler = getattr(sampler, "sampler", sampler)  # Its batches may leave the last few out.
    if isinstance(sampler, WeightedRandomSampler):
        return np.flatnonzero(sampler.weights.cpu().numpy()).tolist()
    with torch.random.fork_rng(devices=[]):
        first, second = ({int(index) for drawn in sampler for index in np.ravel(drawn)} for _ in range(2))
    return sorted(first) if first == second else list(range(len(loader.dataset)))  # type: ignore[arg-type]


class _Alone:
    """Collates one item as the user's loader would. In a batch of one, it is plain which item is left out."""

    def __init__(self, loader: DataLoader[Any] | None) -> None:
        self._collate = None if loader is None else loader.collate_fn
        self.makes_batches = loader is not None and loader.batch_sampler is not None

    def __call__(self, items: list[Any]) -> Any:
        (item,) = items
        if self._collate is None or item is None:
            return item
        try:
            return self._collate(items if self.makes_batches else item)
        except Exception:
            parts = item.values() if isinstance(item, Mapping) else item
            if isinstance(parts, Iterable) and any(part is None for part in parts):
                return None  # It has dropped a damaged item, and was left with nothing.
            raise


def _items_in(made: Any, is_batch: bool) -> list[Item]:
    if made is None or (isinstance(made, Sequence | Mapping) and not made):
        return []
    pictures, labels = _pair(made)
    pairs = zip(pictures, labels, strict=True) if is_batch else [(pictures, labels)]
    return [_checked(picture, label) for picture, label in pairs if picture is not None]


def _pair(made: Any) -> tuple[Any, Any]:
    if isinstance(made, tuple | list) and len(made) > 1:
        return made[0], made[1]
    if not isinstance(made, Mapping):
        raise InputError(f"The data gives a {type(made).__name__}. It must give pairs of (image, label).")
    named = {str(key).lower(): value for key, value in made.items()}
    picture, label = (
        next((key for key in keys if key in named), "") for keys in (_PICTURE_KEYS, _LABEL_KEYS)
    )
    if not picture or not label:
        raise InputError(
            f"The data gives dicts with {', '.join(map(str, made))}. Call two of those `image` and `label`, "
            "or give pairs of (image, label)."
        )
    return named[picture], named[label]


def _checked(picture: Any, label: Any) -> Item:
    if not isinstance(picture, Tensor | np.ndarray):
        raise InputError(
            f"The data gives each image as a {type(picture).__name__}. Give it the transform that "
            "makes the tensor which the model takes."
        )
    if picture.ndim not in (2, 3) or (picture.ndim == 3 and len(picture) > _MOST_CHANNELS):
        raise InputError(
            f"The data gives an image of shape {tuple(picture.shape)}. It must be channels × height × width."
        )
    try:
        number = torch.as_tensor(label).detach().cpu().squeeze().double().numpy()
    except (TypeError, ValueError, RuntimeError):
        raise InputError(f"The data gives the label {label!r}. Number the classes from 0.") from None
    picture = torch.as_tensor(picture).detach().cpu().as_subclass(Tensor)
    # Each tensor from a worker would keep a file open.
    return Item(picture.clone() if picture.is_shared() else picture, number.copy())
