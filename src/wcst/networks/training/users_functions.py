"""The user's own `augment`, `loss` and `optimizer`: calling them, and naming the one that goes wrong."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from torch import Tensor

from wcst.data.users_code import in_one_line, name_of
from wcst.errors import InputError, is_gpu_full
from wcst.networks.loading.function import users

_SIGNATURES = {
    "augment": "augment(batch)",
    "loss": "loss(logits, labels)",
    "optimizer": "optimizer(parameters), and its result as step(closure)",
}


class UsersFunction:
    """`key` is the setting, and `given` its value: `module:function`, or the function itself."""

    def __init__(self, key: str, given: Any) -> None:
        self._key = key
        self._given = given
        self._function = users(given) if isinstance(given, str) else given

    def __call__(self, *arguments: Any) -> Any:
        with blaming(self._key, self._given):
            return self._function(*arguments)

    def __str__(self) -> str:
        return f"`{self._key}` ({name_of(self._given)})"


@contextmanager
def blaming(key: str, given: object) -> Iterator[None]:
    """Turn an error in the user's code into a message that names its setting."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or is_gpu_full(error):
            raise
        raise InputError(
            f"`{key}` ({name_of(given)}) fails ({in_one_line(error)}). It is called as {_SIGNATURES[key]}."
        ) from error


def augmented(augment: UsersFunction, batch: Tensor) -> Tensor:
    changed = augment(batch)
    if not isinstance(changed, Tensor) or changed.ndim != batch.ndim or len(changed) != len(batch):
        raise InputError(
            f"{augment} returns {_described(changed)} for a batch of shape {tuple(batch.shape)}. It must "
            "return a tensor of the same pictures, in the same order."
        )
    return changed.as_subclass(Tensor)


def users_loss(loss: UsersFunction, logits: Tensor, labels: Tensor) -> Tensor:
    value = loss(logits, labels)
    if not isinstance(value, Tensor) or value.numel() != 1:
        raise InputError(f"{loss} returns {_described(value)}. It must return the batch's mean, as a tensor.")
    if logits.requires_grad and not value.requires_grad:
        raise InputError(f"{loss} has no gradient. Compute it from the logits with torch, without detach.")
    return value.reshape(())


def _described(value: object) -> str:
    return f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"


@contextmanager
def keeping_global_generators() -> Iterator[None]:
    """Give the caller the state of `random` and `numpy.random` back after the block."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def seed_global_generators(seed: int, step: int) -> None:
    """Seed `random` and `numpy.random` for one step, so that a resumed run draws what the whole one would."""
    for_python, for_numpy = np.random.SeedSequence([seed, step]).generate_state(2).tolist()
    random.seed(for_python)
    np.random.seed(for_numpy)
