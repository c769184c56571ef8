"""What `wcst compare` takes from an experiment. Its `summary.py` lists these as `COMPARED`."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Quantity:
    table: str
    column: str
    by: tuple[str, ...]
    """With the subject and a sweep's point, the columns that tell one result from another."""
    paired_by: str = "repeat"
    widest: float = math.inf
    """No difference can be larger, so no interval reaches further."""
