"""One job of the plan."""

from dataclasses import dataclass, field
from typing import Any

from wcst.files import digest
from wcst.plan.rules import RULES


@dataclass
class Job:
    """All paths but `locations` are relative to the study's folder."""

    rule: str
    name: str
    settings: dict[str, Any]
    modules: list[str]
    """The script, and the modules that it loads by name. `code` adds all that they import."""
    code: dict[str, str]
    inputs: dict[str, list[str]]
    input_keys: dict[str, list[str]]
    sources: dict[str, dict[str, str]] = field(default_factory=dict)
    """The `name` and `sha256` of each file or folder that it reads from outside the results."""
    locations: dict[str, str] = field(default_factory=dict)
    limits: dict[str, Any] = field(default_factory=dict)
    """Settings that can refuse a job but never change its result, and so are not in its key."""
    origins: dict[str, str] = field(default_factory=dict)
    """The config key behind each setting that is not named like it."""
    labels: dict[str, Any] = field(default_factory=dict)
    """The columns that tell this job's rows from others' in a table."""
    work: dict[str, Any] = field(default_factory=dict)
    """At most this many `trained` and `scored` images, for time limits and estimates."""
    experiment: str = ""
    faces: bool = False
    key: str = ""

    def __post_init__(self) -> None:
        self.key = self.key or key_of(vars(self))

    @property
    def id(self) -> str:
        return f"{self.rule}/{self.name}"

    @property
    def outputs(self) -> dict[str, str]:
        return {role: path.format(job=self.name) for role, path in RULES[self.rule].outputs.items()}

    @property
    def input_paths(self) -> list[str]:
        return [path for paths in self.inputs.values() for path in paths]


def key_of(recipe: dict[str, Any]) -> str:
    """The key of a job or of a record. Times, paths, devices and versions play no part."""
    contents = {role: source["sha256"] for role, source in recipe["sources"].items()}
    return digest([recipe["code"], recipe["settings"], contents, recipe["input_keys"]])[:32]
