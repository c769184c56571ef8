"""Each part of the images as an edit, and the table of parts."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from wcst.auditing.edits.examiner import Measured
from wcst.auditing.edits.transplants import Masks, Part
from wcst.auditing.outcome import Outcome
from wcst.auditing.parts import Parts
from wcst.auditing.settings import PARTS

PART_COLUMNS = [
    "part",
    "toward",
    "flips",
    "low",
    "high",
    "area",
    "counts",
    "unwanted",
    "in_toward",
    "in_others",
]
_LEAST_AREA = 0.02  # For an image to have a part.


def part_edits(parts: Parts, outcome: Outcome, unwanted: Sequence[int]) -> list[Part]:
    """One for each part. Flowers may fall into several, so the unwanted ones of a class also share one."""
    rows, labels, maps = _labelled(parts, outcome)

    def as_edit(numbers: list[int]) -> tuple[int, Part]:
        """Its donors are of the class in which it is largest: the half of those with it that have most."""
        areas = np.isin(maps, numbers).mean((1, 2))
        toward = int(pd.Series(areas).groupby(labels).mean().idxmax())
        has_it, locate = (labels == toward) & (areas >= _LEAST_AREA), partial(_masks, parts, numbers)
        masks = locate(rows[has_it & (areas >= np.median(areas[has_it]))].tolist()) if has_it.any() else {}
        name = Part.PREFIX + "+".join(map(str, numbers))
        return toward, Part(name, masks=masks, locate=locate, unwanted=numbers[0] in unwanted)

    single = {number: as_edit([number]) for number in range(1, PARTS + 1)}
    by_class = pd.Series(unwanted, dtype=int).groupby([single[number][0] for number in unwanted])
    together = [as_edit(numbers.tolist()) for _, numbers in by_class if len(numbers) > 1] if unwanted else []
    return [edit for _, edit in (*single.values(), *together)]


def part_table(parts: Parts | None, outcome: Outcome, measured: list[Measured]) -> pd.DataFrame:
    """The strongest first. `area` is of the donors, and `in_` says what share of the images have the part."""
    table = []
    for found in measured:
        if parts and isinstance(part := found.edit, Part) and len(part.numbers) == 1:
            _, labels, maps = _labelled(parts, outcome)
            has_it = (maps == part.numbers[0]).mean((1, 2)) >= _LEAST_AREA
            shares = (has_it[side].mean() for side in (labels == found.toward, labels != found.toward))
            area = np.mean([mask.mean() for mask in part.masks.values()])
            toward = outcome.labels.names[found.toward]
            table.append(
                (*part.numbers, toward, *found.flips[:3], area, found.counts, part.unwanted, *shares)
            )
    ranked = pd.DataFrame(table, columns=PART_COLUMNS).sort_values("flips", ascending=False, kind="stable")
    return ranked.reset_index(drop=True)


def _labelled(parts: Parts, outcome: Outcome) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The clustered rows that have a label, with their labels and their maps."""
    rows = parts.sample[outcome.labels.codes[parts.sample] >= 0]
    return rows, outcome.labels.codes[rows], parts.maps(rows)


def _masks(parts: Parts, numbers: list[int], rows: Sequence[int]) -> Masks:
    return dict(zip(rows, np.isin(parts.maps(rows), numbers), strict=True))
