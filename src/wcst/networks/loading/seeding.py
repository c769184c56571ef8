"""The global generators of torch, NumPy and Python, and which seed a new model's first weights come from."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch

_is_inside_a_model = ContextVar("is_inside_a_model", default=False)


@contextmanager
def keeping_generators() -> Iterator[None]:
    """Give the caller's random numbers back after the block, without starting CUDA for it."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(
            devices=[torch.cuda.current_device()] if torch.cuda.is_initialized() else []
        ):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def seed_python_and_numpy(*seed: int) -> None:
    for_python, for_numpy = np.random.SeedSequence(seed).generate_state(2).tolist()
    random.seed(for_python)
    np.random.seed(for_numpy)


@contextmanager
def seeded(seed: int | None) -> Iterator[None]:
    """Draw from this seed, and leave the caller's random numbers as they were.

    None is 0, except for a part of a user's model, which goes on drawing from that model's seed.
    """
    if seed is None and _is_inside_a_model.get():
        yield
        return
    with keeping_generators():
        torch.manual_seed(seed or 0)
        seed_python_and_numpy(torch.initial_seed())
        yield


@contextmanager
def inside_a_model() -> Iterator[None]:
    token = _is_inside_a_model.set(True)
    try:
        yield
    finally:
        _is_inside_a_model.reset(token)
