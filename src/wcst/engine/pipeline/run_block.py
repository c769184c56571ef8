"""What a `run:` block uses of its Snakefile: functions, constants and the user's modules."""

from dataclasses import dataclass, field
from types import CodeType, FunctionType, ModuleType
from typing import Any

from wcst.files import digest

_CONSTANTS = (bool, int, float, str, bytes, tuple, type(None))


@dataclass
class Used:
    values: dict[str, str] = field(default_factory=dict)
    """A fingerprint of each function and constant, by name."""
    modules: set[str] = field(default_factory=set)


def used_by(function: FunctionType) -> Used:
    used, waiting = Used(), [function]
    for current in waiting:
        for name in _names(current.__code__) & current.__globals__.keys() - used.values.keys():
            value = current.__globals__[name]
            if isinstance(value, ModuleType):
                used.modules.add(value.__name__)
            elif isinstance(value, FunctionType) and value.__globals__ is function.__globals__:
                defaults = _form(value.__defaults__), _form(value.__kwdefaults__)
                used.values[name] = digest([_form(value.__code__), defaults])[:16]
                waiting.append(value)
            elif isinstance(value, FunctionType | type):
                used.modules.add(value.__module__ or "builtins")
            elif isinstance(value, (*_CONSTANTS, list, dict)) and name != "config" and name[0] != "_":
                used.values[name] = digest(_form(value))[:16]
    return used


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _form(value: Any) -> Any:
    """Snakemake keeps no source of a Snakefile's functions, so their bytecode stands for it."""
    if isinstance(value, CodeType):
        return [value.co_code.hex(), value.co_names, _form(value.co_consts)]
    if isinstance(value, tuple | list):
        return [_form(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _form(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    return repr(value) if isinstance(value, _CONSTANTS) else type(value).__name__
