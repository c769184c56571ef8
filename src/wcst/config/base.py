"""The building blocks of the schema."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from wcst.errors import KeyProblem, suggestion
from wcst.experiments.keys import Item


class Section(BaseModel):
    # Not strict, because Snakemake's --config delivers nested numbers as text.
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _checked_keys(cls, given: Any) -> Any:
        return check_keys({name: field.annotation for name, field in cls.model_fields.items()}, given)


def check_keys(kinds: Mapping[str, Any], given: Any) -> Any:
    """Refuse what pydantic would let through: an unknown key, and `true` where a number is needed."""
    if not isinstance(given, dict):
        return given
    for key, value in given.items():
        if key not in kinds:
            raise KeyProblem(str(key), f"there is no such key. {suggestion(str(key), kinds)}")
        allowed = set(_plain_types(kinds[key]))
        if allowed & {int, float} and not allowed & {bool, Any}:
            for item in _plain_values(value):
                if isinstance(item, bool):
                    raise KeyProblem(key, f"a number is needed, not {str(item).lower()}.")
    return given


def _plain_types(kind: Any) -> Iterator[Any]:
    """The types inside a type's lists, mappings and alternatives."""
    if get_origin(kind) is Annotated:
        yield from _plain_types(get_args(kind)[0])
    elif get_origin(kind) in (None, Literal):
        yield kind
    else:
        for inner in get_args(kind):
            yield from _plain_types(inner)


def _plain_values(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _plain_values(item)
    else:
        yield value


def merge(base: dict[str, Any], override: dict[str, Any]) -> dict[str, Any]:
    """As Snakemake does it: mappings merge, and anything else is replaced."""
    merged = dict(base)
    for key, value in override.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = merge(base[key], value) if both else value
    return merged


def require_known(key: str, what: str, name: str, known: Any) -> None:
    if name not in known:
        raise KeyProblem(key, f"there is no {what} {name!r}. {suggestion(name, known)}")


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The dotted key and the plain statement of the first thing wrong."""
    problem = error.errors()[0]
    keys = [str(key) for key in problem["loc"] if isinstance(key, str) and key != "[key]"]
    cause = problem.get("ctx", {}).get("error")
    if cause is not None:
        return ".".join([*keys, cause.key] if isinstance(cause, KeyProblem) else keys), str(cause)
    if problem["type"] == "missing":
        return ".".join(keys), "this key is needed."
    if problem["type"] == "too_long":
        return ".".join(keys), f"at most {problem['ctx']['max_length']:,} can be listed."
    if problem["type"] in ("model_type", "dataclass_type"):
        wanted = "should hold keys"
    else:
        wanted = problem["msg"].removeprefix("Input ")
    return ".".join(keys), f"{wanted.partition(', unable')[0]}, but it is {problem['input']!r}."


def distinct(values: list[Any]) -> list[Any]:
    for place, value in enumerate(values):
        if value in values[:place]:
            raise ValueError(f"{value!r} is listed twice. Remove one.")
    return values


def file_name(name: str) -> str:
    if not (name[:1].isalnum() and all(letter.isalnum() or letter in "_.-" for letter in name)):
        raise ValueError(f"{name!r} becomes a file name. Use letters, digits, and after the first _ . or -.")
    return name


Name = Annotated[str, AfterValidator(file_name)]
Distinct = Annotated[list[Item], Field(min_length=1, max_length=10**4), AfterValidator(distinct)]
Sorted = Annotated[Distinct[Item], AfterValidator(sorted)]
