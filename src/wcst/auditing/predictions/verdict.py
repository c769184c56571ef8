"""The verdict on one cue, from its pull, its class pulls and its shift."""

import math
from typing import Any

import numpy as np

from wcst.auditing.predictions.class_pull import ANY, ClassPulls, class_pulls
from wcst.auditing.predictions.coding import Coded, few
from wcst.auditing.predictions.pull import CLEAR, SHORTCUT, UNDECIDED, WEAKNESS, pulls
from wcst.auditing.predictions.shift import Ranks, class_shift, shifts
from wcst.auditing.predictions.sides import AT, Effects, Sides
from wcst.auditing.settings import Thresholds

BY_PULL, BY_CLASS_PULL, BY_SHIFT, BY_CLASS_SHIFT = "pull", "class pull", "shift", "class shift"
RARE = 0.01
COLUMNS = [
    *("verdict", "by", "pull", "low", "high", "level", "toward"),
    *("surest_level", "surest_toward", "surest_pull", "rows_wanted", "unknown_level", "rare_levels"),
    *(
        "class_pull",
        "class_low",
        "class_level",
        "class_true",
        "class_toward",
        "class_here",
        "class_elsewhere",
    ),
    *("class_high", "shift", "shift_low", "shift_high", "shift_level", "shift_toward"),
    *("class_shift", "class_shift_level", "class_shift_true", "class_shift_toward"),
]


def judge(sides: Sides, predicted: Coded, ranks: Ranks | None, thresholds: Thresholds) -> dict[str, Any]:
    """The cue's row of the table of cues. docs/audit.md explains the columns."""
    pull, by_class = pulls(sides, predicted), class_pulls(sides, predicted, thresholds)
    # Each measure, the line above which it accuses, and the line under which it clears.
    measures = {BY_PULL: (pull, thresholds.shortcut, thresholds.clear)}
    if ranks:
        measures[BY_SHIFT] = (shifts(sides, ranks), thresholds.shift, thresholds.shift_clear)
    accusing = {name: found.lows > line for name, (found, line, _) in measures.items()}
    doubtful = np.any([found.highs >= line for found, _, line in measures.values()], axis=0)
    doubtful[by_class.likely_levels] = True
    counted = np.isin(np.arange(len(doubtful)), by_class.counted["level"])
    rare = _too_rare(sides, doubtful & ~np.any([*accusing.values(), counted], axis=0))

    one_class = class_shift(sides, ranks, thresholds.shift) if ranks else None
    if accusing[BY_PULL].any():
        verdict, by = SHORTCUT, BY_PULL
    elif not by_class.counted["harder"].all():
        verdict, by = SHORTCUT, BY_CLASS_PULL
    elif ranks and accusing[BY_SHIFT].any():
        verdict, by = SHORTCUT, BY_SHIFT
    elif one_class:
        verdict, by = SHORTCUT, BY_CLASS_SHIFT
    elif counted.any():
        verdict, by = WEAKNESS, BY_CLASS_PULL
    else:
        verdict, by = UNDECIDED if (doubtful & ~rare).any() else CLEAR, None

    levels, classes = np.array(sides.cue.names, object), predicted.names
    row: dict[str, Any] = {"verdict": verdict, "by": by}
    row |= _class_pull(by_class, sides)
    if one_class:
        level, label, toward, row["class_shift"] = one_class
        row |= {
            "class_shift_level": levels[level],
            "class_shift_true": classes[label],
            "class_shift_toward": classes[toward],
        }
    if rare.any():
        small = sides.rows[AT].sum(1) < RARE * len(sides.cells)
        row["rare_levels"] = few(levels[small if (rare & ~small).any() else rare].tolist())
    if rare.all():
        return row
    levels, pull = levels[~rare], pull[~rare]
    row |= _largest(pull, levels, classes) | {"class_high": float(by_class.highs[~rare].max())}
    if pull.unknown.any():
        row["unknown_level"] = levels[pull.unknown.argmax()]
    if ranks and not pull.unknown.all():
        shift = _largest(measures[BY_SHIFT][0][~rare], levels, classes)
        row["shift"] = shift["pull"]
        row |= {f"shift_{key}": shift[key] for key in ("low", "high", "level", "toward")}
    if verdict == UNDECIDED:
        row["rows_wanted"] = _rows_wanted(list(measures.values()), by_class, ~rare, len(sides.cells))
    return row


def _too_rare(sides: Sides, doubtful: np.ndarray) -> np.ndarray:
    """Of the `doubtful` levels, the smallest, as long as they hold under 1% of the rows together."""
    sizes, most = sides.rows[AT].sum(1), RARE * len(sides.cells)
    smallest_first = np.flatnonzero(doubtful)[np.argsort(sizes[doubtful], kind="stable")]
    rare = np.zeros(len(sizes), bool)
    rare[smallest_first[np.cumsum(sizes[smallest_first]) < most]] = True
    # A level that holds all the other rows is compared with those few alone.
    others = len(sides.cells) - sizes
    return rare | (doubtful & (others > 0) & (others < most))


def _largest(effects: Effects, levels: np.ndarray, classes: list[str]) -> dict[str, Any]:
    """The largest effect with its interval, and the one that is surest to be large."""
    row: dict[str, Any] = {"low": float(effects.lows.max()), "high": float(effects.highs.max())}
    if effects.unknown.all():
        return row
    for prefix, values in (("", effects.estimate), ("surest_", effects.estimate - effects.below)):
        # Of equals the last level, which is the "yes" of yes and no; the classes' order must play no part.
        tied = np.argwhere(values >= np.nanmax(values) - 1e-9)
        level, toward = max(tied, key=lambda pair: (pair[0], classes[pair[1]]))
        row[f"{prefix}pull"] = float(effects.estimate[level, toward])
        row |= {f"{prefix}level": levels[level], f"{prefix}toward": classes[toward]}
    return row


def _class_pull(found: ClassPulls, sides: Sides) -> dict[str, Any]:
    if not len(found.counted):
        return {}
    surest = {name: found.counted[0][name].item() for name in found.counted.dtype.names or ()}
    classes, true_class = sides.labels.names, surest["stratum"] // sides.strata_a_class
    return {
        "class_pull": surest["here"] - surest["elsewhere"],
        "class_low": surest["low"],
        "class_level": sides.cue.names[surest["level"]],
        "class_true": None if surest["stratum"] == ANY else classes[true_class],
        "class_toward": None if surest["toward"] == ANY else classes[surest["toward"]],
        "class_here": surest["here"],
        "class_elsewhere": surest["elsewhere"],
    }


def _rows_wanted(
    measures: list[tuple[Effects, float, float]], by_class: ClassPulls, levels: np.ndarray, rows: int
) -> int | None:
    """How many more rows would give a verdict, if the effects stayed as they are."""
    to_accuse = min(found[levels].growth_to_exceed(line) for found, line, _ in measures)
    to_clear = max(found[levels].growth_to_stay_under(line) for found, _, line in measures)
    if levels[by_class.likely_levels].any():
        to_accuse, to_clear = min(to_accuse, by_class.growth_to_count), math.inf
    if not math.isfinite(growth := min(to_accuse, to_clear)):
        return None
    return math.ceil(float(f"{max(growth - 1, 0.05) * rows:.2g}"))
