"""Keys that earlier releases had. Stored studies list them, at the value that is now the only behaviour."""

from typing import Any, NamedTuple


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

# Whatever these say, no result is measured by another method, so a study may still have them.
_WITHOUT_EFFECT = (("basin", "shards"), ("pairing", "most"))


def retired_in_use(study: dict[str, Any]) -> dict[str, str]:
    """Each key that asks for a retired behaviour, and what happens now instead."""
    found = {}
    for (section, key), retired in _RETIRED.items():
        if not isinstance(study.get(section), dict):
            continue
        given = study[section].get(key, retired.default)
        if str(given).lower() != str(retired.default).lower():  # --config gives nested values as text.
            found[f"{section}.{key}"] = retired.now
    return found


def without_retired_keys(study: dict[str, Any]) -> dict[str, Any]:
    study = dict(study)
    for section, key in (*_RETIRED, *_WITHOUT_EFFECT):
        if isinstance(study.get(section), dict) and key in study[section]:
            study[section] = {name: value for name, value in study[section].items() if name != key}
            if not study[section]:
                del study[section]
    return study
