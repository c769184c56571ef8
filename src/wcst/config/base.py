"""The building blocks of the schema."""

from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from wcst.errors import suggestion

Item = TypeVar("Item")


class KeyProblem(ValueError):
    """A problem with a key below the section that finds it."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Section(BaseModel):
    # Not strict, because Snakemake's --config delivers nested numbers as text.
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise KeyProblem(str(key), f"there is no such key. {suggestion(str(key), cls.model_fields)}")
        return given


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
    wanted = "should hold keys" if problem["type"] == "model_type" else problem["msg"].removeprefix("Input ")
    return ".".join(keys), f"{wanted.partition(', unable')[0]}, but it is {problem['input']!r}."


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"a number is needed, not {str(value).lower()}.")
    return value


def _distinct(values: list[Any]) -> list[Any]:
    for place, value in enumerate(values):
        if value in values[:place]:
            raise ValueError(f"{value!r} is listed twice. Remove one.")
    return values


def file_name(name: str) -> str:
    if not (name[:1].isalnum() and all(letter.isalnum() or letter in "_.-" for letter in name)):
        raise ValueError(f"{name!r} becomes a file name. Use letters, digits, and after the first _ . or -.")
    return name


Whole = Annotated[int, BeforeValidator(_number)]
Real = Annotated[float, BeforeValidator(_number)]
# The upper limits lie far beyond any use, and stop a slip of the finger before its jobs are planned.
Count = Annotated[Whole, Field(ge=1, le=10**8)]
Several = Annotated[Whole, Field(ge=2, le=10**6)]
Few = Annotated[Whole, Field(ge=1, le=1000)]
Points = Annotated[Whole, Field(ge=2, le=10**4)]
Epochs = Annotated[Whole, Field(ge=1, le=1_000_000)]
Width = Annotated[Whole, Field(ge=1, le=2**16)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Positive = Annotated[Real, Field(gt=0)]
NotNegative = Annotated[Real, Field(ge=0)]
Share = Annotated[Real, Field(ge=0, le=1)]
Name = Annotated[str, AfterValidator(file_name)]
Distinct = Annotated[list[Item], Field(min_length=1, max_length=10**4), AfterValidator(_distinct)]
Sorted = Annotated[Distinct[Item], AfterValidator(sorted)]
