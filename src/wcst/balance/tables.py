"""Balance's tables: label against factor, class against factor, factor against factor."""

from itertools import combinations
from typing import Any

import pandas as pd

from wcst.balance.columns import Data, Kinds, factors, labelled, read_columns
from wcst.balance.counts import Counted, count, join
from wcst.balance.factor import Factor
from wcst.balance.scores import Score, score, score_classwise
from wcst.errors import InputError

MAX_CLASSES = 10_000
MAX_PAIRED_FACTORS = 200


def balance(data: Data, label: Any, *, kinds: Kinds = None) -> pd.DataFrame:
    """How much each factor tells about the label, the highest `adjusted` first.

    `data` is a DataFrame or a mapping of columns. `label` is a column's name, or one label for each row.
    `kinds` maps a factor to "discrete" or "continuous" where the guess from its values would be wrong.
    Rows without a label are left out, and counted in `.attrs["unlabelled"]`.
    """
    given = labelled(data, label, kinds)
    rows = [(each.name, each.kind, each.id_like, *score(given.label, each)) for each in given.factors]
    table = _ranked(_flagged(rows, ["factor", "kind", "id_like"]))
    table["id_like"] = table.pop("id_like").astype(bool)
    table.attrs["unlabelled"] = given.unlabelled
    return table


def balance_classwise(data: Data, label: Any, *, kinds: Kinds = None) -> pd.DataFrame:
    """How much each factor tells about each class against the rest, class by class. See `balance`."""
    given = labelled(data, label, kinds)
    if len(given.classes) > MAX_CLASSES:
        raise InputError(
            f"The label {given.label.name!r} has {len(given.classes):,} classes, and at most "
            f"{MAX_CLASSES:,} are scored one by one. Merge some, or name another column."
        )
    scored = [(each.name, each.kind, list(score_classwise(given.label, each))) for each in given.factors]
    rows = [
        (value, name, kind, *scores[i])
        for i, value in enumerate(given.classes)
        for name, kind, scores in scored
    ]
    table = _flagged(rows, ["class", "factor", "kind"])
    table.attrs["unlabelled"] = given.unlabelled
    return table


def balance_pairs(data: Data, *, kinds: Kinds = None) -> pd.DataFrame:
    """How much each two factors tell about each other, the highest `adjusted` first. See `balance`."""
    columns = read_columns(data, kinds)
    _check_pairs(len(columns))
    pairs = combinations(factors(columns, kinds, slice(None)), 2)
    return _ranked(_flagged([(a.name, b.name, *score(a, b)) for a, b in pairs], ["first", "second"]))


def joint_predictors(data: Data, label: Any, *, kinds: Kinds = None) -> pd.DataFrame:
    """Pairs of discrete factors that tell over twice as much about the label together as they do apart.

    The scores are those of the two joined into one factor. See `balance`.
    """
    given = labelled(data, label, kinds)
    usable = [each for each in given.factors if each.line is None and not each.id_like]
    _check_pairs(len(usable))
    alone = {each.name: count(given.label.levels, each.levels) for each in usable}
    threshold = _threshold(len(usable) * (len(usable) - 1) // 2)
    rows = []
    for a, b in combinations(usable, 2):
        joined = join(a.levels, b.levels)
        if _only_together(count(given.label.levels, joined), alone[a.name], alone[b.name], threshold):
            rows.append((a.name, b.name, *score(given.label, Factor("", joined, joined))))
    table = _ranked(_flagged(rows, ["first", "second"])).drop(columns="stands_out")
    table.attrs["unlabelled"] = given.unlabelled
    return table


def _only_together(both: Counted, a: Counted, b: Counted, threshold: float) -> bool:
    gain = Counted(both.mi - a.mi - b.mi, both.chance - a.chance - b.chance, both.rows)
    apart = max(a.mi - a.chance, 0) + max(b.mi - b.chance, 0)
    return both.mi - both.chance > 2 * apart and max(both.p, gain.p) < threshold


def _check_pairs(number: int) -> None:
    if number > MAX_PAIRED_FACTORS:
        raise InputError(f"At most {MAX_PAIRED_FACTORS} factors are paired, not {number:,}. Leave some out.")


def _threshold(tests: int) -> float:
    """Chance alone flags something in at most about one table in a hundred."""
    return 0.01 / max(tests, 10)


def _flagged(rows: list[Any], names: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=[*names, *Score._fields]).astype(dict.fromkeys(Score._fields, float))
    table["stands_out"] = table.pop("p") < _threshold(len(table))
    return table


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values("adjusted", ascending=False, kind="stable", ignore_index=True)
