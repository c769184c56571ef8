"""The paper's claims, each as the checks that it makes on one table."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise, product

import pandas as pd

from wcst.claims.criteria import HOLDS, Check

Checks = Callable[[pd.DataFrame], Iterable[Check]]
"""Takes one data set's and architecture's rows. A KeyError means that something it names was not run."""
Pairs = Iterable[tuple[str, str]]

ALL_THREE = ("ffnet", "resnet20", "vit")
UNCONVERGED, TWO_BOUNDS = "a solution has not converged", 'two "more than" values meet'
_LESSER = {"dsprites": ("scale", "shape", "orientation"), "utkface": ("gender", "age")}


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    table: str
    checks: dict[str, Checks]
    """By data set."""
    architectures: tuple[str, ...] = ("resnet20",)


def _of_set(rows: pd.DataFrame, cue_set: str = "all") -> pd.DataFrame:
    return dict(iter(rows.groupby("cue_set")))[cue_set]


def _by_seed(rows: pd.DataFrame, cue_set: str = "all") -> pd.DataFrame:
    return _of_set(rows, cue_set).pivot(index="seed", columns="measure", values="accuracy")


def _above(wide: pd.DataFrame, higher: str, lower: str, where: str = "") -> Check:
    return Check(f"{higher} − {lower}{where}", (wide[higher] - wide[lower]).tolist(), low=0, strict=True)


def _within(measures: Iterable[str], low: float, high: float = math.inf) -> Checks:
    return lambda rows: [Check(name, _by_seed(rows)[name].tolist(), low, high) for name in measures]


def _preferred(pairs: Pairs, cue_set: str = "all") -> Checks:
    listed = list(pairs)
    return lambda rows: [_above(_by_seed(rows, cue_set), *pair) for pair in listed]


def _order_kept(rows: pd.DataFrame) -> Iterator[Check]:
    beside, without = _by_seed(rows), _by_seed(rows, "without_dominant")
    for pair in combinations(_LESSER[rows["dataset"].iloc[0]], 2):
        higher, lower = sorted(pair, key=lambda cue: -beside[cue].mean())
        before = _above(beside, higher, lower, " with it")
        yield before
        # An order that was never established cannot be overturned.
        yield replace(_above(without, higher, lower, " without it"), can_fail=before.verdict == HOLDS)


def _exceeds(column: str, pairs: Pairs) -> Checks:
    """For summaries with a row for each cue and repeat."""
    listed = list(pairs)

    def checks(rows: pd.DataFrame) -> Iterator[Check]:
        rows = _of_set(rows)
        rows = rows.assign(
            more_than=rows.get("more_than", rows[column] == math.inf), converged=rows.get("converged", True)
        )
        wide = rows.pivot(index="repeat", columns="cue", values=[column, "more_than", "converged"]).astype(
            float
        )
        # A bound stands in for "more than" it, and so must beat an equal value.
        values = wide[column] * (1 + 1e-6 * wide["more_than"])
        for pair in listed:
            obstacle = TWO_BOUNDS if wide["more_than"][list(pair)].all(axis=1).any() else ""
            obstacle = obstacle if wide["converged"][list(pair)].all(axis=None) else UNCONVERGED
            yield replace(_above(values, *pair, f" in {column}"), obstacle=obstacle)

    return checks


def _reverts_to_color(rows: pd.DataFrame) -> Iterator[Check]:
    rows = _of_set(rows)
    for start, furthest in rows[rows["radius"] == rows["radius"].max()].groupby("cue", sort=False):
        wide = furthest.pivot(index="repeat", columns="measure", values="accuracy")
        obstacle = "" if furthest["converged"].all() else UNCONVERGED
        for other in _LESSER["dsprites"]:
            yield replace(_above(wide, "color", other, f" from {start}"), obstacle=obstacle)


def _path_share(rows: pd.DataFrame) -> Iterator[Check]:
    rows = _of_set(rows)
    obstacle = "" if rows["converged"].all() else UNCONVERGED
    yield Check("largest loss", rows["largest_loss"].tolist(), high=0.05, strict=True, obstacle=obstacle)
    yield Check("shifts", rows["shifts"].tolist(), 1, 1)
    yield Check("preferred cue's share", rows["preferred_share"].tolist(), low=0.5, strict=True)


def _complexity_predicts(rows: pd.DataFrame) -> Iterator[Check]:
    repeats = _of_set(rows).groupby("repeat")
    obstacle = TWO_BOUNDS if (repeats["more_than"].sum() > 1).any() else ""
    yield Check(
        "rank correlation", repeats["rank_correlation"].first().tolist(), high=-0.8, obstacle=obstacle
    )


_FACES = ("ethnicity", "gender", "age")
CLAIMS = (
    Claim(
        "color-first",
        "On dSprites all three architectures score at least 95% on color.",
        "preference",
        {"dsprites": _within(["color"], 0.95)},
        ALL_THREE,
    ),
    Claim(
        "others-at-chance",
        "On dSprites FFnet and ViT are within 3 points of chance on the other cues.",
        "preference",
        {"dsprites": _within(_LESSER["dsprites"], 1 / 3 - 0.03, 1 / 3 + 0.03)},
        ("ffnet", "vit"),
    ),
    Claim(
        "resnet-order",
        "On dSprites ResNet20 ranks scale > shape > orientation.",
        "preference",
        {"dsprites": _preferred(pairwise(_LESSER["dsprites"]))},
    ),
    Claim(
        "face-order",
        "On UTKFace all three architectures rank ethnicity > gender > age.",
        "preference",
        {"utkface": _preferred(pairwise(_FACES))},
        ALL_THREE,
    ),
    Claim(
        "face-diagonal",
        "On UTKFace the diagonal test accuracy is at least 98%.",
        "preference",
        {"utkface": _within(["diagonal"], 0.98)},
        ALL_THREE,
    ),
    Claim(
        "scale-next",
        "Without color, scale leads on dSprites.",
        "preference",
        {"dsprites": _preferred(product(["scale"], ["shape", "orientation"]), "without_dominant")},
        ALL_THREE,
    ),
    Claim(
        "gender-next",
        "Without ethnicity, gender leads on UTKFace.",
        "preference",
        {"utkface": _preferred([("gender", "age")], "without_dominant")},
        ALL_THREE,
    ),
    Claim(
        "order-kept",
        "Without the dominant cue, ResNet20 ranks the others as it did with it.",
        "preference",
        dict.fromkeys(_LESSER, _order_kept),
    ),
    Claim(
        "flatness",
        "Color's solution is flatter than orientation's, and ethnicity's than age's.",
        "surface_summary",
        {
            "dsprites": _exceeds("flatness", [("color", "orientation")]),
            "utkface": _exceeds("flatness", [("ethnicity", "age")]),
        },
    ),
    Claim(
        "curvature",
        "The curvature peaks highest around orientation's and gender's solutions.",
        "curvature_summary",
        {
            "dsprites": _exceeds("peak", product(["orientation"], ["color", "scale", "shape"])),
            "utkface": _exceeds("peak", product(["gender"], ["ethnicity", "age"])),
        },
    ),
    Claim(
        "basin-order",
        "Basins rank color > shape > scale > orientation, and ethnicity > gender > age.",
        "basin_summary",
        {
            "dsprites": _exceeds("size", pairwise(["color", "shape", "scale", "orientation"])),
            "utkface": _exceeds("size", pairwise(_FACES)),
        },
    ),
    Claim(
        "revert-to-color",
        "On dSprites, at the largest radius, color is the top cue from every solution.",
        "basin",
        {"dsprites": _reverts_to_color},
    ),
    Claim(
        "path-share",
        "On the path the diagonal loss stays under 0.05, the bias shifts once, and the preferred cue "
        "holds over half of the arc length.",
        "path_summary",
        dict.fromkeys(_LESSER, _path_share),
    ),
    Claim(
        "complexity-order",
        "Complexity ranks color < scale < shape < orientation.",
        "complexity_summary",
        {"dsprites": _exceeds("parameters", pairwise(["orientation", "shape", "scale", "color"]))},
    ),
    Claim(
        "complexity-predicts",
        "On dSprites complexity and ResNet20's preference have a rank correlation of −0.8 or lower.",
        "complexity_summary",
        {"dsprites": _complexity_predicts},
    ),
)
