"""Which cue a model prefers."""

from collections.abc import Mapping

_ROUNDING = 1e-9


def lead(cue: str, accuracies: Mapping[str, float]) -> float:
    """The cue's accuracy less that of the best other cue."""
    return accuracies[cue] - max(value for name, value in accuracies.items() if name not in (cue, "diagonal"))


def is_top(cue: str, accuracies: Mapping[str, float]) -> bool:
    """A tie has no top cue, and nor has a model whose accuracies are NaN."""
    return bool(lead(cue, accuracies) > _ROUNDING)


def ranked(accuracies: Mapping[str, float]) -> list[str]:
    """The cues, from the most to the least preferred."""
    return sorted((name for name in accuracies if name != "diagonal"), key=lambda name: -accuracies[name])
