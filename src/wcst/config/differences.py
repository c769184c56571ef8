"""Where two sets of settings differ.

`wcst status` sets a job against its record, `wcst compare` one study against another, and a figure's footnote
its study against the paper. All three find and show the differences in this one way.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple


class Difference(NamedTuple):
    key: str
    first: Any
    second: Any


def differences(first: Any, second: Any, key: str = "") -> Iterator[Difference]:
    """Each dotted key at which two nested mappings differ. One that is absent counts as null."""
    if isinstance(first, dict) and isinstance(second, dict):
        for name in first | second:
            yield from differences(first.get(name), second.get(name), f"{key}.{name}" if key else name)
    elif first != second:
        yield Difference(key, first, second)


def flattened(content: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values of nested mappings, by their dotted keys."""
    found: dict[str, Any] = {}
    for key, value in content.items():
        found |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return found


def shown(value: Any) -> str:
    """As a study file would have it."""
    if isinstance(value, list):
        return f"[{', '.join(map(shown, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
