"""One of Snakemake's jobs, as far as its result depends on it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import key_of
from wcst.engine.staleness.params import Handling, Source


@dataclass(eq=False)
class Job:
    """Paths are as Snakemake has them. Records tell them from `root`, the study's folder as a rule."""

    rule: str
    name: str
    root: Path
    outputs: dict[str, Path]
    inputs: dict[str, list[Path]]
    input_keys: dict[str, list[str]]
    settings: dict[str, Any]
    modules: list[str]
    """The script, and the modules that it loads by name. `code` adds all that they import."""
    code: dict[str, str]
    sources: dict[str, dict[str, str]] = field(default_factory=dict)
    """The `key`, `name` and `sha256` of each file or folder that no rule makes."""
    locations: dict[str, Source] = field(default_factory=dict)
    needs: list[Path] = field(default_factory=list)
    """Files that must be there first, and play no part in the key."""
    remarks: dict[str, Any] = field(default_factory=dict)
    """Settings that play no part in the key."""
    origins: dict[str, str] = field(default_factory=dict)
    """The config key behind each setting that is not named like it."""
    handling: Handling = field(default_factory=Handling)
    built_in: bool = True
    runs_model: bool = False
    temporary: list[Path] = field(default_factory=list)
    """The outputs that Snakemake deletes once they have been read."""

    def __post_init__(self) -> None:
        self.key = key_of(vars(self))

    @property
    def title(self) -> str:
        return f"{self.rule} {self.name}"

    @property
    def is_in_a_study(self) -> bool:
        """A rule of the user's own may write elsewhere."""
        return self.root.parent.name == "results"

    @property
    def recipe(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("key", "settings", "code", "sources", "input_keys")}

    @property
    def input_paths(self) -> list[Path]:
        return [path for paths in self.inputs.values() for path in paths]

    def within(self, path: Path) -> str | None:
        """A path as this job's records tell it; None if it is outside their folder."""
        inside = path.is_relative_to(self.root) and ".." not in path.relative_to(self.root).parts
        return path.relative_to(self.root).as_posix() if inside else None
