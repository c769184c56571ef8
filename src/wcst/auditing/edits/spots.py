"""Finding a mark that is at another place in every image: each donor's most telling square is its spot."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.examiner import Examiner, Measured
from wcst.auditing.edits.pairs import Pool, Pools
from wcst.auditing.edits.transplants import Masks, Spot, Window
from wcst.auditing.inputs.picture import inside

# Places are counted in sixteenths of the side, of which a spot is four wide.
_GRID, _SIDE = 16, 4
_CORNERS = [(left, top) for top in range(0, 13, 2) for left in range(0, 13, 2)]
_SCREENED_DONORS, _FEWEST_SCREENED, _MEASURED_DONORS, _MORE_IF_UNDECIDED = 8, 2, 32, 48
_SHORTLIST, _IMAGES_FOR_A_DONOR = 4, 6
_PASSES_FOR_A_DONOR = len(_CORNERS) + 2 * (_SHORTLIST + 9 + _IMAGES_FOR_A_DONOR)


def usual_passes(classes: int) -> int:
    return _PASSES_FOR_A_DONOR * (classes * _SCREENED_DONORS + _MEASURED_DONORS)


def find_spots(examiner: Examiner, pools: Pools, spot: Spot, tried: list[int], passes: int) -> Measured:
    """Screen the classes on a few donors, and measure the strongest on fresh ones, within so many passes."""
    donors_left = passes // _PASSES_FOR_A_DONOR
    screened = np.clip((donors_left - _MEASURED_DONORS) // len(tried), _FEWEST_SCREENED, _SCREENED_DONORS)
    flips = {}
    with examiner.screening():
        for label in tried:
            donors = pools.screening.random.permutation(pools.screening.donors[label])[:screened]
            masks = _spots_of(examiner, pools.screening, spot, donors)
            flips[label] = _measured(examiner, pools.screening, replace(spot, masks=masks)).flips.flips
            donors_left -= len(donors)

    toward = max(flips, key=flips.__getitem__)
    donors = pools.fresh.random.permutation(pools.fresh.donors[toward])[: max(donors_left, 1)]
    spot = replace(spot, locate=partial(_located, examiner, pools.both, spot, toward))
    for batch in (donors[:_MEASURED_DONORS], donors[_MEASURED_DONORS:][:_MORE_IF_UNDECIDED]):
        with examiner.screening():
            spot = replace(spot, masks={**spot.masks, **_spots_of(examiner, pools.screening, spot, batch)})
        found = _measured(examiner, pools.fresh, spot)
        if not found.is_undecided or len(donors) <= _MEASURED_DONORS:
            break
    return found


def _measured(examiner: Examiner, pool: Pool, spot: Spot) -> Measured:
    return examiner.measured(pool.with_donors(np.tile(list(spot.masks), _IMAGES_FOR_A_DONOR)), spot)


def _spots_of(examiner: Examiner, pool: Pool, spot: Spot, donors: np.ndarray) -> Masks:
    """The square that most raises the score of the donor's class in other images.

    All are tried in one image, the best few in two more, and the best of those against its neighbours.
    """

    def best(donor: int, corners: list[tuple[int, int]]) -> tuple[int, int]:
        margins = examiner.replies(pool.with_donors(np.full(2, donor)), _squares(spot, corners)).margin
        return corners[margins.mean(0).argmax()]

    ranked = np.argsort(
        -examiner.replies(pool.with_donors(donors), _squares(spot, _CORNERS)).margin, kind="stable"
    )
    masks = {}
    for donor, places in zip(donors.tolist(), ranked[:, :_SHORTLIST], strict=True):
        left, top = best(donor, [_CORNERS[place] for place in places])
        near = ((left + across, top + down) for across in (0, -1, 1) for down in (0, -1, 1))
        corner = best(donor, [each for each in near if 0 <= min(each) <= max(each) <= _GRID - _SIDE])
        masks[donor] = _squares(spot, [corner])[0].taken(_GRID, _GRID)
    return masks


def _squares(spot: Spot, corners: Sequence[tuple[int, int]]) -> list[Window]:
    boxes = (np.array([left, top, left + _SIDE, top + _SIDE]) / _GRID for left, top in corners)
    return [Window("window", tuple(box.tolist()), matched=spot.matched) for box in boxes]


def _located(examiner: Examiner, pool: Pool, spot: Spot, toward: int, rows: Sequence[int]) -> Masks:
    """Roughly where many images have the mark, at ten passes each: where the row and the column of windows
    cross whose occlusion costs the class most. Images of the other classes borrow such a place."""
    marked = [row for row in rows if pool.labels[row] == toward]
    bands: list[Edit] = Window("window", matched=spot.matched).bands()
    with examiner.screening():
        margins = examiner.replies(pool.away_from(toward, len(marked)).assign(row=marked), bands).margin
    tops, lefts = margins[:, :5].argmax(1), margins[:, 5:].argmax(1)
    boxes = pd.Series([(x / 6, y / 6, (x + 2) / 6, (y + 2) / 6) for x, y in zip(lefts, tops, strict=True)])
    borrowed = dict(zip(rows, boxes.sample(len(rows), replace=True, random_state=pool.random), strict=True))
    return {row: inside(box, 6, 6) for row, box in (borrowed | dict(zip(marked, boxes, strict=True))).items()}
