"""Keys that earlier releases had. Stored studies list them, at the value that is now the only behaviour."""

from typing import Any, NamedTuple

from wcst.config.base import KeyProblem


class _Retired(NamedTuple):
    default: Any
    now: str


_RETIRED = {
    ("solution", "until"): _Retired(
        "last_epoch", "a solution always trains for solution.epochs, so set that too (30 by default)"
    ),
    ("solution", "own_seeds"): _Retired(True, "each cue's solution always has its own first weights"),
    ("surface", "every_repeat"): _Retired(
        False, "only the first repeat's surface is drawn, and every repeat has a flat radius"
    ),
    ("path", "every_repeat"): _Retired(False, "only the first repeat's plane is drawn"),
}


def without_retired_keys(study: dict[str, Any], refuse: bool = True) -> dict[str, Any]:
    """To run, a study must not ask for a retired behaviour. To look at its results, it may have."""
    study = dict(study)
    for (section, key), retired in _RETIRED.items():
        if isinstance(study.get(section), dict) and key in study[section]:
            study[section] = dict(study[section])
            # --config gives nested values as text.
            if str(study[section].pop(key)).lower() != str(retired.default).lower() and refuse:
                raise KeyProblem(f"{section}.{key}", f"this key is retired. Remove it: {retired.now}.")
    return study
