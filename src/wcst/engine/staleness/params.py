"""What a rule's params can say beyond their values. A plain value simply counts in the job's key."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Source:
    """A file or folder outside the results. It counts by its contents, and may be absent until it is read."""

    key: str
    """The config key that names it."""
    path: str
    sha256: str | None = None
    """What its checksum must be."""
    url: str | None = None
    """Where it is downloaded from. Until a job reads it, `sha256` is then taken on trust."""
    listed_in: tuple[str, dict[str, Any]] | None = None
    """For a folder of pictures, the table and its layout: just the pictures that it lists count."""


@dataclass(frozen=True, repr=False)
class Setting:
    """A param that says more about its value: where in the config it is from, and what code it names."""

    value: Any
    key: str = ""
    """The config key behind it, by which a change is told to the user."""
    inner_keys: dict[str, str] = field(default_factory=dict)
    """The config keys of those of its entries that come from elsewhere in the config."""
    code: tuple[str, ...] = ()
    """The modules that the script loads by name for it."""
    files: tuple[Source, ...] = ()
    """The files that those modules read."""
    counts: bool = True
    """False if it can refuse a job or describe it, but never changes its result."""

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True)
class Handling:
    """A param that tells the engine to treat a rule's jobs specially. Scripts never see it."""

    before_models: bool = False
    """No job runs a model until this one has passed, so that bad data costs no training."""
    reusable: bool = True
    """False if its key does not settle its result, so that the store must not stand in for it."""
    may_replace: tuple[str, ...] = ()
    """Files in the study's folder that it makes or removes as it finds fit, so that they are no outputs."""
    recorded: bool = True
    """False for a file that needs no record, such as a download that has its checksum in its name."""
