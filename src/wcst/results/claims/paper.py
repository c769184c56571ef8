"""The paper's claims, each as the checks that it makes on one table."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, pairwise, product

import pandas as pd

from wcst.experiments import controls
from wcst.experiments.basin import summary as basin
from wcst.experiments.leak.summary import NEAR_PERFECT
from wcst.results.claims.criteria import HOLDS, Check

Checks = Callable[[pd.DataFrame], Iterable[Check]]
"""Takes one data set's and architecture's rows. A KeyError means that something it names was not run."""
Pairs = Iterable[tuple[str, str]]

ALL_THREE = ("ffnet", "resnet20", "vit")
TWO_BOUNDS = 'two "more than" values meet'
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


def _unlearned(rows: pd.DataFrame, cue_set: str = "all") -> str:
    return controls.of_models(_of_set(rows, cue_set))


def _above(wide: pd.DataFrame, higher: str, lower: str, where: str = "", obstacle: str = "") -> Check:
    differences = (wide[higher] - wide[lower]).tolist()
    return Check(f"{higher} − {lower}{where}", differences, low=0, strict=True, obstacle=obstacle)


def _within(measures: Iterable[str], low: float, high: float = math.inf) -> Checks:
    return lambda rows: [
        Check(name, _by_seed(rows)[name].tolist(), low, high, obstacle=_unlearned(rows)) for name in measures
    ]


def _preferred(pairs: Pairs, cue_set: str = "all") -> Checks:
    listed = list(pairs)
    return lambda rows: [
        _above(_by_seed(rows, cue_set), *pair, obstacle=_unlearned(rows, cue_set)) for pair in listed
    ]


def _order_kept(rows: pd.DataFrame) -> Iterator[Check]:
    beside, without = _by_seed(rows), _by_seed(rows, "without_dominant")
    for pair in combinations(_LESSER[rows["dataset"].iloc[0]], 2):
        higher, lower = sorted(pair, key=lambda cue: -beside[cue].mean())
        before = _above(beside, higher, lower, " with it", _unlearned(rows))
        yield before
        # An order that was never established cannot be overturned.
        after = _above(without, higher, lower, " without it", _unlearned(rows, "without_dominant"))
        yield replace(after, can_fail=before.verdict == HOLDS)


def _exceeds(column: str, pairs: Pairs, controlled: bool = True) -> Checks:
    """For summaries with a row for each cue and repeat."""
    listed = list(pairs)

    def checks(rows: pd.DataFrame) -> Iterator[Check]:
        rows = _of_set(rows)
        rows = rows.assign(more_than=rows.get("more_than", rows[column] == math.inf))
        wide = rows.pivot(index="repeat", columns="cue", values=[column, "more_than"]).astype(float)
        # A bound stands in for "more than" it, and so must beat an equal value.
        values = wide[column] * (1 + 1e-6 * wide["more_than"])
        for pair in listed:
            fault = controls.failed(rows[rows["cue"].isin(pair)]) if controlled else ""
            bounds = TWO_BOUNDS if wide["more_than"][list(pair)].all(axis=1).any() else ""
            yield _above(values, *pair, f" in {column.replace('_', ' ')}", fault or bounds)

    return checks


def _reverts_to_color(rows: pd.DataFrame) -> Iterator[Check]:
    rows = basin.deciding(_of_set(rows))
    largest = rows["radius"].max()
    for start, runs in rows.groupby("cue", sort=False):
        wide = runs[runs["radius"] == largest].pivot(index="repeat", columns="measure", values="accuracy")
        obstacle = controls.joined(
            basin.faults(own, own["radius"] == largest) for _, own in runs.groupby("repeat")
        )
        for other in _LESSER["dsprites"]:
            yield _above(wide, "color", other, f" from {start}", obstacle)


def _path_share(rows: pd.DataFrame) -> Iterator[Check]:
    rows = _of_set(rows)
    check = partial(Check, obstacle=controls.failed(rows))
    yield check("largest loss", rows["largest_loss"].tolist(), high=0.05, strict=True)
    yield check("shifts", rows["shifts"].tolist(), 1, 1)
    yield check("preferred cue's share", rows["preferred_share"].tolist(), low=0.5, strict=True)


def _complexity_predicts(rows: pd.DataFrame) -> Iterator[Check]:
    repeats = _of_set(rows).groupby("repeat")
    obstacle = controls.failed(_of_set(rows)) or TWO_BOUNDS * bool((repeats["more_than"].sum() > 1).any())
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
        {"utkface": _within(["diagonal"], NEAR_PERFECT)},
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
        "Color's flat radius exceeds orientation's, and ethnicity's exceeds age's.",
        "surface_summary",
        {
            "dsprites": _exceeds("flat_radius", [("color", "orientation")]),
            "utkface": _exceeds("flat_radius", [("ethnicity", "age")]),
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
        "On dSprites, on entry from the largest radius, color is the top cue from every solution.",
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
        # This table's control is about the preference, which plays no part here.
        {
            "dsprites": _exceeds(
                "parameters", pairwise(["orientation", "shape", "scale", "color"]), controlled=False
            )
        },
    ),
    Claim(
        "complexity-predicts",
        "On dSprites complexity and ResNet20's preference have a rank correlation of −0.8 or lower.",
        "complexity_summary",
        {"dsprites": _complexity_predicts},
    ),
)
