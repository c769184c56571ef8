"""The errors that users see as one message, without a traceback."""

import difflib
import re
from collections.abc import Iterable

GPU_IS_FULL = (
    "The GPU ran out of memory. Let fewer jobs share it, with cluster.jobs_per_gpu or, on this machine, "
    "--resources gpu_processes=1; or take a larger one."
)
# Only torch's own allocator raises OutOfMemoryError. CUDA and its libraries each have words of their own.
_WORDS_OF_A_FULL_GPU = re.compile(
    r"(CUDA|HIP)( error:)? out of memory|_STATUS_\w*ALLOC(ATION)?_FAILED|unable to find an engine"
)


class InputError(ValueError):
    """A file, key or value that cannot be used. The message names it and the way out."""


class KeyProblem(ValueError):
    """A problem with a config key, which is named from the section that finds it."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class DivergedError(RuntimeError):
    """The training loss stopped being a finite number."""


def is_gpu_full(error: BaseException) -> bool:
    """It goes by names and words, for the processes that do not import torch."""
    return type(error).__name__ == "OutOfMemoryError" or bool(_WORDS_OF_A_FULL_GPU.search(str(error)))


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    words = list(known)
    near = difflib.get_close_matches(word, words, n=1)
    if near:
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(words[:30])}{', …' if len(words) > 30 else ''}."
