"""Names as the reader of a figure or a report sees them."""

from collections.abc import Mapping
from typing import Any

_ARCHITECTURES = {"ffnet": "FFnet", "resnet20": "ResNet20", "vit": "ViT"}


def architecture_title(name: str, titles: Mapping[str, str] | None = None) -> str:
    """`titles` are those that the study gives."""
    return {**_ARCHITECTURES, **(titles or {})}.get(name, name)


def counted(count: int, thing: str) -> str:
    """As in "1 seed" and "3 seeds"."""
    return f"{count} {thing}" if count == 1 else f"{count} {thing}s"


def listed(names: list[Any], joint: str = "and", most: int = 4) -> str:
    """As in "a, b and c". A long list ends in "and 7 others"."""
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most} others"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shortened(name: object, most: int = 28) -> str:
    text, half = " ".join(str(name).split()), most // 2
    return text if len(text) <= most else f"{text[: half - 1]}…{text[-half:]}"


def percent(share: float) -> str:
    """With a decimal where rounding would make 0.5% none, or 99.6% all."""
    near_an_end = 0 < share < 0.02 or 0.995 <= share < 1
    return f"{min(max(share, 0.001), 0.999):.1%}" if near_an_end else f"{share:.0%}"
