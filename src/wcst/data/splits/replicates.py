"""A split of its own for each seed, so that intervals over seeds hold what the choice of split adds."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from wcst.data.columns import POOL
from wcst.data.dataset import Dataset
from wcst.data.splits.cells import Cell, Cells
from wcst.data.splits.make import draw_split
from wcst.data.splits.pairings import Pairing, pairing_of_seed
from wcst.data.splits.pools import lottery
from wcst.data.splits.settings import SplitSettings
from wcst.data.splits.split import Split
from wcst.files import digest

_LEAST_SHARE = 0.8
"""Of the config's own `diagonal`. With fewer pictures, a difference in size could pass for one in pairing."""
_THIN = 5
_DRAWS = 20


def draw_replicate(
    dataset: Dataset,
    cells: Cells,
    settings: SplitSettings,
    seed: int,
    vary: Collection[str] = ("pictures", "pairing"),
    label: str | None = None,
) -> Split:
    """The split of one seed, which no other seed has a say in. Seed 0 has the config's own.

    `vary` names what is drawn anew. The cue `label`, or else the first, keeps its order. No seed's `diagonal`
    is larger than the config's, or smaller than four fifths of it.
    """
    own = draw_split(dataset, cells, settings)
    if seed == 0:
        return own
    size = len(own.rows("diagonal"))
    # `min_per_cell` has passed the config's own split, and must not change any other.
    settings = replace(settings, diagonal_size=size, min_per_cell=0)
    pairing = _pairing(cells, size, seed, label) if "pairing" in vary else ()
    pools = _new_pools(cells, settings, seed) if "pictures" in vary else [(cells, settings)]
    for drawn_cells, drawn_settings in pools:
        split = draw_split(dataset, drawn_cells, drawn_settings, pairing)
        if len(split.rows("diagonal")) >= _LEAST_SHARE * size:
            return split
    return own


def _pairing(cells: Cells, size: int, seed: int, label: str | None) -> Pairing:
    """Which are usable is judged on the config's own pools, so that all seeds agree on it."""
    cues = list(cells.classes)
    fixed = cues.index(label) if label in cues else 0

    def in_order_of_cues(pairing: Pairing) -> Pairing:
        first, *others = pairing
        return (*others[:fixed], first, *others[fixed:])

    def thinnest(pairing: Pairing) -> int:
        return min(len(cells.train[cell]) for cell in zip(*in_order_of_cues(pairing), strict=True))

    def is_usable(pairing: Pairing) -> bool:
        return thinnest(pairing) * cells.count >= _LEAST_SHARE * size

    return in_order_of_cues(pairing_of_seed(seed, len(cues), cells.count, is_usable))


def _new_pools(cells: Cells, settings: SplitSettings, seed: int) -> Iterator[tuple[Cells, SplitSettings]]:
    """Draws that leave no cell thin by bad luck. The last keeps the config's pools, in another order."""
    draws = (
        replace(settings, seed=int(digest([settings.seed, seed, draw])[:8], 16)) for draw in range(_DRAWS)
    )
    has_own_pools = POOL in cells.pictures
    for drawn in draws:
        found = _redrawn(cells, drawn, keep_pools=has_own_pools)
        if _is_thick_enough(found.train, cells.train) and _is_thick_enough(found.test, cells.test):
            yield found, drawn
    yield _redrawn(cells, drawn, keep_pools=True), drawn


def _redrawn(cells: Cells, settings: SplitSettings, keep_pools: bool) -> Cells:
    order = lottery(cells.pictures["picture"].to_numpy(), settings.seed, "order")
    is_training = lottery(cells.pictures["group"].to_numpy(), settings.seed, "pool") < settings.train_share
    train, test = {}, {}
    for cell in cells.train:
        pools = cells.train[cell], cells.test[cell]
        if not keep_pools:
            places = np.concatenate(pools)
            pools = places[is_training[places]], places[~is_training[places]]
        train[cell], test[cell] = (places[order[places].argsort()] for places in pools)
    return replace(cells, train=train, test=test)


def _is_thick_enough(pool: dict[Cell, np.ndarray], configs_own: dict[Cell, np.ndarray]) -> bool:
    return min(map(len, pool.values())) >= min(_THIN, *map(len, configs_own.values()))
