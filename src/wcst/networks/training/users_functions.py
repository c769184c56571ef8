"""The user's own `augment`, `loss` and `optimizer`: calling them, and naming the one that goes wrong."""

import hashlib
import inspect
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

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
        self.function = users(given) if isinstance(given, str) else given

    def __call__(self, *arguments: Any) -> Any:
        with blaming(self._key, self._given):
            return self.function(*arguments)

    def memory(self) -> dict[str, bytes]:
        """A checksum of each value that it could keep between calls: its own, its closure's, its module's."""
        code = self.function if inspect.isfunction(self.function) else type(self.function).__call__
        values = {f"global {name}": value for name, value in getattr(code, "__globals__", {}).items()}
        values |= getattr(self.function, "__dict__", {})
        if inspect.isfunction(code):
            values |= {**inspect.getclosurevars(code).nonlocals, "defaults": code.__defaults__}
        checksums = {}
        for name, value in values.items():
            with suppress(Exception):  # Modules, open files and the like cannot be pickled.
                checksums[name] = b"" if "__" in name else hashlib.sha256(pickle.dumps(value)).digest()
        return checksums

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


def users_loss(loss: UsersFunction, logits: Tensor, labels: Tensor) -> Tensor:
    value = loss(logits, labels)
    if not isinstance(value, Tensor) or value.numel() != 1:
        raise InputError(f"{loss} returns {described(value)}. It must return the batch's mean, as a tensor.")
    if logits.requires_grad and not value.requires_grad:
        raise InputError(f"{loss} has no gradient. Compute it from the logits with torch, without detach.")
    return value.reshape(())


def described(value: object) -> str:
    return f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
