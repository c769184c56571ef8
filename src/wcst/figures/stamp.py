"""The key of the job that drew a figure, as text inside its PNG or PDF."""

import re

_PREFIX = "wcst-key:"


def stamp(key: str) -> str:
    return _PREFIX + key


def stamped_key(content: bytes) -> str | None:
    found = re.search(_PREFIX.encode() + rb"([0-9a-f]{32})", content)
    return found[1].decode() if found else None
