"""All that an audit asks of its images, wherever they come from."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

import pandas as pd

from wcst.auditing.inputs.listing import Listing
from wcst.auditing.inputs.picture import Picture

Used = TypeVar("Used")


class Images(Protocol):
    def __len__(self) -> int: ...

    def scan(self, use: Callable[[int, Picture], Used], threads: int) -> Iterator[Used]:
        """`use` of each row that can be read, and its picture, in order. Only a few are in memory at once."""

    def listing(self, outputs: int) -> Listing:
        """The labels and cues, for a model with so many outputs. A scan comes first."""

    def picture(self, row: int) -> Picture:
        """Of a row that the scan could read."""

    def file_factors(self, rows: Sequence[int]) -> pd.DataFrame:
        """The sizes and formats of those rows' files, if they are files."""
