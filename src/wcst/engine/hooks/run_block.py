"""What a rule's `run:` block uses of its Snakefile: functions, constants and modules."""

from dataclasses import dataclass, field
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from wcst.files import digest

_CONSTANTS = (bool, int, float, str, bytes, tuple, type(None))


@dataclass
class Used:
    fingerprints: dict[str, str] = field(default_factory=dict)
    """Of each function and constant of the Snakefile, by name."""
    modules: set[str] = field(default_factory=set)


def used_by(block: FunctionType) -> Used:
    """What the block uses, itself or through the Snakefile's functions."""
    used = Used()
    snakefile = block.__globals__
    waiting = [block]
    while waiting:
        for name in _names_in(waiting.pop().__code__):
            if name not in snakefile or name in used.fingerprints:
                continue
            value = snakefile[name]
            if isinstance(value, ModuleType):
                used.modules.add(value.__name__)
            elif isinstance(value, FunctionType) and value.__globals__ is snakefile:
                defaults = [_as_json(value.__defaults__), _as_json(value.__kwdefaults__)]
                used.fingerprints[name] = digest([_as_json(value.__code__), defaults])[:16]
                waiting.append(value)
            elif isinstance(value, FunctionType | type):
                used.modules.add(value.__module__ or "builtins")
            elif (
                isinstance(value, (*_CONSTANTS, list, dict)) and name != "config" and not name.startswith("_")
            ):
                used.fingerprints[name] = digest(_as_json(value))[:16]
    return used


@cache
def _names_in(code: CodeType) -> set[str]:
    """The names that compiled code looks up, also in the functions and comprehensions within it."""
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _as_json(value: Any) -> Any:
    # Snakemake keeps no source of a Snakefile's functions, so their bytecode stands for it.
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _as_json(value.co_consts)]
    if isinstance(value, tuple | list):
        return [_as_json(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return repr(value) if isinstance(value, _CONSTANTS) else type(value).__name__
