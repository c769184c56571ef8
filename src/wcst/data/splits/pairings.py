"""Which classes meet on the diagonal, seed by seed.

Cues are not independent in the pixels: a square is the largest shape, so "small square, large heart" sets
shape against scale. One pairing can thus decide which cue wins, and so the seeds take turns over them.
"""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Iterator

Order = tuple[int, ...]
"""A cue's classes, by their places in the config: the one that gets label 0, then label 1, and so on."""
Pairing = tuple[Order, ...]
"""An order for each cue."""

_ALL_ORDERS_UP_TO = 4  # Classes. Five have 120 orders, which no study's seeds would get through.
_ROUNDS = 36  # After these the sequence starts again. Four cues of three classes have that many.
# The paper's own case. Choosing one seed at a time leaves its first twelve uneven, so these two rounds come
# from a search over all twelve. Five pairs of cues meet twice in each order, and the sixth nearly does.
_FOUR_CUES_OF_THREE_CLASSES = (
    *("012 012 012 012", "012 021 102 210", "012 210 120 021"),
    *("012 102 210 120", "012 201 201 201", "012 120 021 102"),
    *("012 102 120 012", "012 120 012 210", "012 201 210 102"),
    *("012 210 102 201", "012 021 201 021", "012 012 021 120"),
)


def pairing_of_seed(seed: int, cues: int, classes: int, is_usable: Callable[[Pairing], bool]) -> Pairing:
    """The first cue always keeps the config's order, and for seed 0 all do."""
    usable = []
    for place, pairing in enumerate(_balanced_sequence(cues, classes)):
        if place == 0 or is_usable(pairing):
            usable.append(pairing)
        if len(usable) > seed:
            break
    return usable[seed % len(usable)]


def orders_as_text(pairing: Pairing) -> str:
    """As a table has it: "0 1 2; 2 0 1"."""
    return "; ".join(" ".join(map(str, order)) for order in pairing)


def orders_from_text(text: str) -> Pairing:
    return tuple(tuple(map(int, order.split())) for order in text.split("; "))


def meeting(first: Order, second: Order) -> frozenset[tuple[int, int]]:
    """Which class of one cue meets which of another, whatever labels they get."""
    return frozenset(zip(first, second, strict=True))


def _balanced_sequence(cues: int, classes: int) -> Iterator[Pairing]:
    """In each round, each cue takes each of its orders once: always the one that is least worn so far."""
    wear, first_round = _Wear(), 0
    if (cues, classes) == (4, 3):
        first_round = 2
        for row in _FOUR_CUES_OF_THREE_CLASSES:
            given = tuple(tuple(map(int, order)) for order in row.split())
            wear.add(given)
            yield given
    for round_number in range(first_round, _ROUNDS):
        unused = [_orders(classes, cue, round_number) for cue in range(1, cues)]
        while unused[0]:
            pairing: Pairing = (tuple(range(classes)),)
            for orders in unused:
                candidates = [(*pairing, order) for order in orders]
                pairing = min(candidates, key=wear.of_last_cue)
                orders.remove(pairing[-1])
            wear.add(pairing)
            yield pairing


def _orders(classes: int, cue: int, round_number: int) -> list[Order]:
    """All orders of a few classes. Of many, the rotations of one, in which each class gets each label."""
    if classes <= _ALL_ORDERS_UP_TO:
        return list(itertools.permutations(range(classes)))
    order = list(range(classes))
    if round_number:
        random.Random(f"{cue} {round_number}").shuffle(order)
    return [(*order[start:], *order[:start]) for start in range(classes)]


class _Wear:
    """How often classes, orders and whole pairings have met in the seeds so far."""

    def __init__(self) -> None:
        self._classes: Counter[tuple[int, int, tuple[int, int]]] = Counter()
        self._orders: Counter[tuple[int, int, frozenset[tuple[int, int]]]] = Counter()
        self._beginnings: Counter[Pairing] = Counter()

    def add(self, pairing: Pairing) -> None:
        for first, second in itertools.combinations(range(len(pairing)), 2):
            met = meeting(pairing[first], pairing[second])
            self._orders[first, second, met] += 1
            self._classes.update((first, second, pair) for pair in met)
        self._beginnings.update(pairing[:length] for length in range(2, len(pairing) + 1))

    def of_last_cue(self, pairing: Pairing) -> tuple[int, ...]:
        """Against the cues before it, with what matters most first."""
        last = len(pairing) - 1
        meetings = [meeting(order, pairing[last]) for order in pairing[:last]]
        classes = sum(self._classes[cue, last, pair] for cue, met in enumerate(meetings) for pair in met)
        orders = sum(self._orders[cue, last, met] for cue, met in enumerate(meetings))
        return orders, self._beginnings[pairing], classes
