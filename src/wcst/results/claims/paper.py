"""The paper's claims, each as the checks that it makes on one table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import pandas as pd

from wcst.experiments.leak.summary import NEAR_PERFECT
from wcst.results.claims import checks
from wcst.results.claims.criteria import Check

Checks = Callable[[pd.DataFrame], Iterable[Check]]
"""Takes one data set's and architecture's rows."""

ALL_THREE = ("ffnet", "resnet20", "vit")
_AFTER_COLOR = ("scale", "shape", "orientation")
_FACES = ("ethnicity", "gender", "age")


@dataclass(frozen=True)
class Claim:
    id: str
    statement: str
    table: str
    checks: dict[str, Checks]
    """By data set."""
    architectures: tuple[str, ...] = ("resnet20",)


def _in_order(*cues: str) -> list[tuple[str, str]]:
    return list(pairwise(cues))


def _above_each(first: str, *others: str) -> list[tuple[str, str]]:
    return [(first, other) for other in others]


def _without_dominant(pairs: list[tuple[str, str]]) -> Checks:
    return partial(checks.preferred, pairs=pairs, cue_set="without_dominant")


CLAIMS = (
    Claim(
        "color-first",
        "On dSprites all three architectures score at least 95% on color.",
        "preference",
        {"dsprites": partial(checks.accuracy_within, measures=["color"], low=0.95)},
        ALL_THREE,
    ),
    Claim(
        "others-at-chance",
        "On dSprites FFnet and ViT are within 3 points of chance on the other cues.",
        "preference",
        {
            "dsprites": partial(
                checks.accuracy_within, measures=_AFTER_COLOR, low=1 / 3 - 0.03, high=1 / 3 + 0.03
            )
        },
        ("ffnet", "vit"),
    ),
    Claim(
        "resnet-order",
        "On dSprites ResNet20 ranks scale > shape > orientation.",
        "preference",
        {"dsprites": partial(checks.preferred, pairs=_in_order(*_AFTER_COLOR))},
    ),
    Claim(
        "face-order",
        "On UTKFace all three architectures rank ethnicity > gender > age.",
        "preference",
        {"utkface": partial(checks.preferred, pairs=_in_order(*_FACES))},
        ALL_THREE,
    ),
    Claim(
        "face-diagonal",
        "On UTKFace the diagonal test accuracy is at least 98%.",
        "preference",
        {"utkface": partial(checks.accuracy_within, measures=["diagonal"], low=NEAR_PERFECT)},
        ALL_THREE,
    ),
    Claim(
        "scale-next",
        "Without color, scale leads on dSprites.",
        "preference",
        {"dsprites": _without_dominant(_above_each(*_AFTER_COLOR))},
        ALL_THREE,
    ),
    Claim(
        "gender-next",
        "Without ethnicity, gender leads on UTKFace.",
        "preference",
        {"utkface": _without_dominant([("gender", "age")])},
        ALL_THREE,
    ),
    Claim(
        "order-kept",
        "Without the dominant cue, ResNet20 ranks scale > shape > orientation, and gender > age.",
        "preference",
        {
            "dsprites": _without_dominant(_in_order(*_AFTER_COLOR)),
            "utkface": _without_dominant([("gender", "age")]),
        },
    ),
    Claim(
        "flatness",
        "Color's flat radius exceeds orientation's, and ethnicity's exceeds age's.",
        "surface_summary",
        {
            "dsprites": partial(checks.larger, column="flat_radius", pairs=[("color", "orientation")]),
            "utkface": partial(checks.larger, column="flat_radius", pairs=[("ethnicity", "age")]),
        },
    ),
    Claim(
        "curvature",
        "The curvature peaks highest around orientation's and gender's solutions.",
        "curvature_summary",
        {
            "dsprites": partial(
                checks.larger, column="peak", pairs=_above_each("orientation", "color", "scale", "shape")
            ),
            "utkface": partial(checks.larger, column="peak", pairs=_above_each("gender", "ethnicity", "age")),
        },
    ),
    Claim(
        "basin-order",
        "Basins rank color > shape > scale > orientation, and ethnicity > gender > age.",
        "basin_summary",
        {
            "dsprites": partial(
                checks.larger, column="size", pairs=_in_order("color", "shape", "scale", "orientation")
            ),
            "utkface": partial(checks.larger, column="size", pairs=_in_order(*_FACES)),
        },
    ),
    Claim(
        "revert-to-color",
        "On dSprites, on entry from the largest radius, color is the top cue from every solution.",
        "basin",
        {"dsprites": partial(checks.reverts_to, cue="color", others=_AFTER_COLOR)},
    ),
    Claim(
        "path-share",
        "On the path the diagonal loss stays under 0.05, the bias shifts once, and the preferred cue "
        "holds over half of the arc length.",
        "path_summary",
        {"dsprites": checks.path_is_held, "utkface": checks.path_is_held},
    ),
    Claim(
        "complexity-order",
        "Complexity ranks color < scale < shape < orientation.",
        "complexity_summary",
        {"dsprites": partial(checks.more_complex, pairs=_in_order("orientation", "shape", "scale", "color"))},
    ),
    Claim(
        "complexity-predicts",
        "On dSprites complexity and ResNet20's preference have a rank correlation of −0.8 or lower.",
        "complexity_summary",
        {"dsprites": checks.complexity_predicts},
    ),
)
