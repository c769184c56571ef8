"""Finding the function that a user names as `module:function`."""

import importlib
import re
from collections.abc import Mapping
from typing import Any

from wcst.errors import InputError, suggestion

REFERENCE = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")


def is_reference(text: object) -> bool:
    """Whether it has the form `module:function`."""
    return isinstance(text, str) and REFERENCE.fullmatch(text) is not None


def with_arguments(given: Any) -> tuple[Any, dict[str, Any]]:
    """A function and its arguments, from the function alone or from a mapping with it under `function`."""
    if not isinstance(given, Mapping):
        return given, {}
    arguments = dict(given)
    return arguments.pop("function", None), arguments


def module_of(reference: str) -> str:
    return reference.partition(":")[0]


def resolve(reference: str) -> Any:
    """Import the module of `module:name`, and give what it calls so."""
    module_name, _, name = reference.partition(":")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:  # Importing runs the user's code, which can raise anything.
        raise InputError(
            f"{reference}: the module cannot be imported ({in_one_line(error)}). "
            f"Run from the folder that holds {module_name.removesuffix('.py')}.py, and write module:name."
        ) from error
    if not hasattr(module, name):
        public = [found for found in vars(module) if not found.startswith("_")]
        raise InputError(f"The module {module_name} has no {name!r}. {suggestion(name, public)}")
    return getattr(module, name)


def name_of(function: object) -> str:
    """What to call a user's function in a message, whether it was given by reference or as itself."""
    function, _ = with_arguments(function)
    if isinstance(function, str):
        return function
    return getattr(function, "__name__", type(function).__name__)


def in_one_line(error: Exception) -> str:
    """An error of the user's code, short enough to quote in a message."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
