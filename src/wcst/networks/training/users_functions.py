"""The user's own `augment`, `loss` and `optimizer`: calling them, and naming the one that goes wrong."""

import hashlib
import inspect
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from torch import Tensor, nn

from wcst.data.users_code import in_one_line, name_of, with_arguments
from wcst.errors import InputError, is_gpu_full
from wcst.networks.loading.function import users
from wcst.networks.training.pictures import Pictures

_SIGNATURES = {
    "augment": "augment(batch)",
    "loss": "loss(logits, labels), or with any of those, images, cues and model by name",
    "optimizer": "optimizer(parameters), and its result as step(closure)",
}
_ASKED_BY_NAME = {"images", "cues", "model"}
_IN_A_MODULES_STATE = ("_parameters", "_buffers", "_modules")


class UsersFunction:
    """`key` is the setting. Its value is `given` as `module:function`, as the function itself, or as a
    mapping with either under `function`, beside its arguments. A loss or an augment may be a class."""

    def __init__(self, key: str, given: Any) -> None:
        self._key, self._given = key, given
        function, self._arguments = with_arguments(given)
        self.function = users(function) if isinstance(function, str) else function
        if inspect.isclass(self.function) and key != "optimizer":
            with blaming(key, given):
                self.function, self._arguments = self.function(**self._arguments), {}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        with blaming(self._key, self._given):
            return self.function(*arguments, **named, **self._arguments)

    @property
    def has_state_dict(self) -> bool:
        return hasattr(self.function, "state_dict") and hasattr(self.function, "load_state_dict")

    def memory(self) -> dict[str, bytes]:
        """A checksum of each value that it could keep between calls: its own, its closure's, its module's.

        What a `state_dict` saves is left out. One that the user wrote is trusted to hold all that matters.
        """
        if self.has_state_dict and type(self.function).state_dict is not nn.Module.state_dict:
            return {}
        code = self.function if inspect.isfunction(self.function) else type(self.function).__call__
        values = {f"global {name}": value for name, value in getattr(code, "__globals__", {}).items()}
        own = getattr(self.function, "__dict__", {})
        values |= {name: value for name, value in own.items() if name not in _IN_A_MODULES_STATE}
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


class UsersLoss(UsersFunction):
    def __init__(self, given: Any, pictures: Pictures) -> None:
        super().__init__("loss", given)
        if isinstance(self.function, nn.Module):
            self.function.to(pictures.labels.device)
        called = self.function.forward if isinstance(self.function, nn.Module) else self.function
        names: set[str] = set()
        with suppress(ValueError, TypeError):  # A built-in function has no signature.
            names = set(inspect.signature(called).parameters) - set(self._arguments)
        self._names = names if names & _ASKED_BY_NAME else None
        if "cues" in names and not pictures.cues:
            raise InputError(f"{self} asks for the cues, which tensors lack. Train on a part of a split.")
        if hasattr(self.function, "check_data"):
            self.function.check_data(pictures.labels, pictures.cues)

    @property
    def wants_logits(self) -> bool:
        """One that runs the model itself saves a pass."""
        return self._names is None or "logits" in self._names

    def of(self, logits: Tensor | None, batch: Pictures, model: nn.Module) -> Tensor:
        if self._names is None:
            value = self(logits, batch.labels)
        else:
            offered: Mapping[str, Any] = {
                "logits": logits,
                "labels": batch.labels,
                "cues": batch.cues,
                "model": model,
                "images": batch.batch(slice(None)),
            }
            value = self(**{name: each for name, each in offered.items() if name in self._names})
        if not isinstance(value, Tensor) or value.numel() != 1:
            raise InputError(
                f"{self} returns {described(value)}. It must return the batch's mean, as a tensor."
            )
        if (logits is None or logits.requires_grad) and not value.requires_grad:
            raise InputError(
                f"{self} has no gradient. Compute it from the logits with torch, without detach."
            )
        return value.reshape(())


def described(value: object) -> str:
    return f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
