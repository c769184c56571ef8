"""Which seed a new model's first weights come from."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

_is_inside_a_model = ContextVar("is_inside_a_model", default=False)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Draw from this seed, and leave the caller's random numbers as they were.

    None is 0, except for a part of a user's model, which goes on drawing from that model's seed.
    """
    if seed is None and _is_inside_a_model.get():
        yield
        return
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed or 0)
        yield


@contextmanager
def inside_a_model() -> Iterator[None]:
    token = _is_inside_a_model.set(True)
    try:
        yield
    finally:
        _is_inside_a_model.reset(token)
