"""A job as the engine plans it: all that its results depend on, and the key that follows from that."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from wcst.engine.provenance.records import WORK, key_of
from wcst.engine.staleness.params import Handling, Source
from wcst.files import digest


@dataclass(eq=False)
class Job:
    """Its paths are as Snakemake has them. Files go by their role, which is their name in the rule."""

    rule: str
    name: str
    """What tells it from the rule's other jobs, such as `dsprites/all/vit/seed0`."""
    root: Path
    """The folder from which its records tell their paths. For wcst's own rules that is the study's."""
    outputs: dict[str, Path]
    inputs: dict[str, list[Path]]
    """The files that other jobs make for it."""

    # The key is a hash of these four.
    code: dict[str, str]
    """The fingerprint of each of `modules`, and of all that they import."""
    settings: dict[str, Any]
    sources: dict[str, dict[str, str]]
    """The config `key`, `name` and `sha256` of each file or folder that it reads and no rule makes."""
    input_keys: dict[str, list[str]]

    modules: list[str]
    """Where its code starts: the script, then the modules that the script loads by name."""
    script: Path | None = None
    locations: dict[str, Source] = field(default_factory=dict)
    """Where each of `sources` is on this machine."""
    uncounted_settings: dict[str, Any] = field(default_factory=dict)
    """Settings that the script gets too, and that play no part in the key."""
    config_keys: dict[str, str] = field(default_factory=dict)
    """The config key behind each setting, by which a change is told to the user."""
    prerequisites: list[Path] = field(default_factory=list)
    """Files that must be there first, and play no part in the key."""
    temporary: list[Path] = field(default_factory=list)
    """The outputs that Snakemake deletes once they have been read."""
    log: Path | None = None
    handling: Handling = field(default_factory=Handling)
    built_in: bool = True
    """Whether it runs one of wcst's own scripts."""
    runs_model: bool = False
    asks_for_gpu: bool = False
    """Whether a cluster gives it one."""

    @cached_property
    def recipe(self) -> dict[str, Any]:
        """Its key and what that follows from, as a record holds them."""
        parts = {
            "settings": self.settings,
            "code": self.code,
            "sources": self.sources,
            "input_keys": self.input_keys,
        }
        return {"key": key_of(parts), **parts}

    @property
    def key(self) -> str:
        return self.recipe["key"]

    @property
    def title(self) -> str:
        return f"{self.rule} {self.name}"

    @property
    def first_output(self) -> Path:
        """No other job has this file, so it names the job in every process of a run."""
        return next(iter(self.outputs.values()))

    @property
    def input_paths(self) -> list[Path]:
        return [path for paths in self.inputs.values() for path in paths]

    @property
    def is_in_a_study(self) -> bool:
        """False for a rule of the user's own that writes outside every study's folder."""
        return self.root.parent.name == "results"

    @property
    def state_file(self) -> Path:
        """Where a long job saves its state, to resume from."""
        name = digest(self.within(min(self.outputs.values())))[:16]
        return self.root / WORK / "state" / f"{name}.state"

    @property
    def unfinished_mark(self) -> Path:
        """A file that is there while a run may have deleted the job's results, or half written them."""
        folder = self.root / WORK if self.is_in_a_study else Path(".snakemake/wcst")
        name = digest([self.within(path) for path in self.outputs.values()])[:16]
        return folder / "unfinished" / name

    def within(self, path: Path) -> str | None:
        """A path as this job's records tell it, or None if it lies outside `root`."""
        if not path.is_relative_to(self.root):
            return None
        relative = path.relative_to(self.root)
        return None if ".." in relative.parts else relative.as_posix()
