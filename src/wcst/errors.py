"""The errors that users see as one message, without a traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A file, key or value that cannot be used. The message names it and the way out."""


class DivergedError(RuntimeError):
    """The training loss stopped being a finite number."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    words = list(known)
    near = difflib.get_close_matches(word, words, n=1)
    if near:
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(words[:30])}{', …' if len(words) > 30 else ''}."
