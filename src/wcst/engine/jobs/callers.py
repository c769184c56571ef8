"""Whose code is behind a read: the user's, or a library's that looks something up for itself."""

import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FrameType

from wcst.engine.staleness.fingerprint import is_in_the_standard_library

_WATCHING = "wcst.engine.jobs."
_READING_CODE = ("importlib._bootstrap", "importlib.metadata", "importlib_metadata", "inspect", "linecache")


@dataclass(frozen=True)
class Callers:
    user: FrameType
    """The innermost frame of the user's code."""
    libraries: list[FrameType]
    """Those between it and the read, the outermost first."""

    @classmethod
    def now(cls, users_files: Collection[Path]) -> "Callers | None":
        """None if no code of the user's is running."""
        libraries: list[FrameType] = []
        frame: FrameType | None = sys._getframe()
        while frame:
            if _file(frame.f_code.co_filename) in users_files:
                return cls(frame, libraries)
            if not _module(frame).startswith(_WATCHING):
                libraries.insert(0, frame)
            frame = frame.f_back
        return None

    @property
    def step(self) -> tuple[str, int | None]:
        """The file and the line that the user's code is at."""
        return self.user.f_code.co_filename, self.user.f_lineno

    @property
    def are_reading_code(self) -> bool:
        """Importing or inspecting a module, which counts in another way."""
        return any(_module(frame).startswith(_READING_CODE) for frame in self.libraries)

    def has_user_named_path(self, path: Path) -> bool:
        """Whether the user's code reads it, or gave a library this path, its folder or a pattern in it."""
        if not self.libraries:
            return True
        given = (
            value for value in self.libraries[0].f_locals.values() if isinstance(value, str | os.PathLike)
        )
        for named in {Path(os.path.abspath(os.fsdecode(value))) for value in given if value}:  # noqa: PTH100
            is_pattern_in_it = "*" in str(named) and path in named.parents
            if named == path or (named.name and named in path.parents) or is_pattern_in_it:
                return True
        return False

    def has_user_named_variable(self, name: str) -> bool:
        """Also through the standard library, unless that has the name in its own code, as it has `HOME`."""
        return self.is_users_own_step and not any(name in frame.f_code.co_consts for frame in self.libraries)

    @property
    def is_users_own_step(self) -> bool:
        """Whether only the standard library lies between."""
        files = (frame.f_code.co_filename for frame in self.libraries)
        return not self.are_reading_code and all(
            file.startswith("<frozen") or is_in_the_standard_library(Path(file)) for file in files
        )


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))


@cache
def _file(name: str) -> Path:
    return Path(name).resolve()
