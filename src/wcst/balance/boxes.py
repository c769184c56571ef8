"""Size, aspect and position from a table's bounding boxes."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from wcst.balance.columns import Data

# Spellings are compared in lower case, without spaces or punctuation. Each layout lists x, then y, twice.
_PREFIXES = ("bbox", "box", "boundingbox", "bndbox", "bb", "")
_STARTS = (("xmin", "ymin"), ("minx", "miny"), ("x0", "y0"), ("x1", "y1"), ("left", "top"), ("x", "y"))
_ENDS = (("xmax", "ymax"), ("maxx", "maxy"), ("x1", "y1"), ("x2", "y2"), ("right", "bottom"))
_CENTRES = (
    ("xcenter", "ycenter"),
    ("xcentre", "ycentre"),
    ("centerx", "centery"),
    ("cx", "cy"),
    ("xc", "yc"),
)
_SIZES = (("w", "h"), ("width", "height"))
_LAYOUTS = [
    *(("corners", start + end) for start, end in zip(_STARTS, _ENDS, strict=False)),
    *(("corner", start + size) for start in _STARTS for size in _SIZES),
    *(("centre", centre + size) for centre in _CENTRES for size in _SIZES),
]
_IMAGE_SIZES = [(image + w, image + h) for image in ("image", "img", "originalimage", "") for w, h in _SIZES]


def box_factors(table: Data) -> pd.DataFrame:
    """`box_area`, `box_aspect` (width over height) and the centre `box_x`, `box_y` of each row's box.

    Area and centre are shares of the image where the table gives its size. A box that is missing or has
    no area gives missing values. A table without boxes gives no columns.
    """
    table = pd.DataFrame(table)
    numbers = {
        re.sub(r"[\W_]", "", name.lower()): column
        for name, (_, column) in zip(_whole_names(table.columns), table.items(), strict=True)
        if pd.api.types.is_numeric_dtype(column)
    }
    for prefix in _PREFIXES:
        for layout, names in _LAYOUTS:
            if all(prefix + name in numbers for name in names):
                box = _floats([numbers.pop(prefix + name) for name in names])
                return _measure(layout, box[:2], box[2:], _image_size(numbers, box)).set_axis(table.index)
    return pd.DataFrame(index=table.index)


def _whole_names(columns: pd.Index) -> Iterator[str]:
    """A header such as `Bbox [x,y,w,h]` falls into four names, of which only the first says Bbox."""
    prefix = ""
    for name in map(str, columns):
        yield prefix + name
        if opened := re.fullmatch(r"(.*)[\[(][^\])]*", name):
            prefix = opened[1]
        elif name.endswith(("]", ")")):
            prefix = ""


def _floats(columns: list[pd.Series]) -> np.ndarray:
    return np.array([column.to_numpy(dtype=float, na_value=np.nan) for column in columns])


def _image_size(numbers: dict[str, pd.Series], box: np.ndarray) -> np.ndarray | float:
    if (box > 1.5).any():  # Otherwise the box is in shares of the image already.
        for names in _IMAGE_SIZES:
            if all(name in numbers for name in names):
                size = _floats([numbers[name] for name in names])
                return np.where(size > 0, size, np.nan)
    return 1.0


def _measure(layout: str, first: np.ndarray, second: np.ndarray, image: np.ndarray | float) -> pd.DataFrame:
    size = second - first if layout == "corners" else second
    size = np.where((size > 0).all(axis=0), size, np.nan)
    centre = first + size * (0 if layout == "centre" else 0.5)
    x, y = centre / image
    columns = {
        "box_area": (size / image).prod(axis=0),
        "box_aspect": size[0] / size[1],
        "box_x": x,
        "box_y": y,
    }
    return pd.DataFrame(columns).round(12)
