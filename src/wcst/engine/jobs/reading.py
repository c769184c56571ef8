"""Noting what a user's code reads while a job runs it, such as the weights that a model loads for itself.

No config lists these files, folders and variables, yet the result depends on them. So they go into the job's
record, and the job is stale once one of them changes.
"""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from wcst.engine.jobs.interception import Access, intercept_environment, intercept_files
from wcst.engine.staleness import unlisted
from wcst.engine.staleness.fingerprint import Loaded, is_installed

# Libraries look up the machine and its user in these, which says nothing about a model.
_SYSTEM_FOLDERS = (
    *("/proc", "/sys", "/etc", "/run", "/bin", "/sbin", "/lib", "/usr/lib", "/usr/bin", "/usr/share"),
    *(sys.prefix, sys.base_prefix),
)
_HOUSEKEEPING_NAMES = {".locks", ".no_exist", ".config", ".netrc", "token", "stored_tokens", "__pycache__"}
_HOUSEKEEPING_IN_THE_WORKING_FOLDER = {"__pycache__", ".snakemake"}
_MODULES_THAT_READ_CODE = (
    *("importlib._bootstrap", "importlib.metadata", "importlib_metadata"),
    *("inspect", "linecache"),
)
_VARIABLES_OF_ONE_JOB = ("SLURM", "CUDA_", "ROCR_", "TMP", "TEMP", "HOSTNAME", "SNAKEMAKE", "WCST_")
_WORDS_OF_SECRETS = ("TOKEN", "SECRET", "PASSWORD", "_KEY")


class Reading:
    """Adds to `loaded` each file, folder and variable that is read by, or on behalf of, the user's code."""

    def __init__(self, loaded: Loaded, users_files: Collection[Path], declared: Collection[Path]) -> None:
        """`users_files` hold the user's code, and grow as it loads. `declared` files count already."""
        self._loaded = loaded
        self._users_files = users_files
        self._declared = {path.absolute() for path in declared}
        # The code may change these two as it runs. What counts is how the job began.
        self._working_folder = Path.cwd()
        self._environment = dict(os.environ)
        self._written: set[Path] = set()
        self._thread = threading.local()

    def start(self, imports: Collection[str]) -> None:
        """`imports` are the modules that the job's code imports."""
        intercept_files(self._on_access, imports)
        intercept_environment(self._on_variable)

    def finish(self) -> None:
        """Stop noting, and forget the scratch files that the job has made, read and removed."""
        self._thread.is_paused = True
        for name, entry in list(self._loaded.items()):
            if entry.get("kind") in ("file", "folder"):
                path = self._working_folder / Path(str(entry["file"])).expanduser()
                if self._was_written(Path(os.path.normpath(path))) and not path.exists():
                    del self._loaded[name]

    @property
    def _is_paused(self) -> bool:
        return getattr(self._thread, "is_paused", False)

    @contextlib.contextmanager
    def _paused(self) -> Iterator[None]:
        """Noting a file reads files too, and those reads must not be noted in turn."""
        self._thread.is_paused = True
        try:
            yield
        finally:
            self._thread.is_paused = False

    # Files and folders

    def _on_access(self, access: Access, given: Any) -> None:
        if self._is_paused or not isinstance(given, str | bytes | os.PathLike):
            return
        with self._paused():
            # Links are not followed, since one may later be pointed elsewhere.
            path = Path(os.path.abspath(os.fsdecode(given)))  # noqa: PTH100
            if self._is_for_users_code(access) and self._may_count(path):
                self._note(access, path)

    def _note(self, access: Access, path: Path) -> None:
        if access in ("open", "load") or (access == "look" and not self._was_written(path)):
            self._note_file(path)
        elif access == "list" and not self._was_written(path):
            self._add("folder", self._place(path), unlisted.fingerprint_of_folder(path))
        elif access == "write" or (access == "make_folder" and not path.exists()):
            # A log or a download is no input, unless it is opened for reading afterwards.
            self._written.add(path)
            self._loaded.pop(f"file {self._place(path)}", None)

    def _note_file(self, path: Path) -> None:
        """The first sight of a file counts. So does its absence, since the code may go another way then."""
        place = self._place(path)
        earlier = self._loaded.get(f"file {place}")
        if earlier and earlier["fingerprint"] != unlisted.GONE:
            return
        # But libraries look in their caches for many files that they do not need.
        is_missed = not path.exists() and not unlisted.is_in_a_cache(place)
        if path.is_file() or is_missed:
            self._add("file", place, unlisted.fingerprint_of_file(path))

    def _is_for_users_code(self, access: Access) -> bool:
        """Whether the user's code is among the callers, other than by importing or inspecting a module."""
        frame: FrameType | None = sys._getframe()
        while frame:
            if self._is_users_file(frame.f_code.co_filename):
                return True
            if access != "load" and str(frame.f_globals.get("__name__")).startswith(_MODULES_THAT_READ_CODE):
                return False
            frame = frame.f_back
        return False

    def _may_count(self, path: Path) -> bool:
        if is_installed(path) or path in self._declared or path in self._users_files:
            return False
        if path.is_relative_to(self._working_folder):
            return _HOUSEKEEPING_IN_THE_WORKING_FOLDER.isdisjoint(
                path.relative_to(self._working_folder).parts
            )
        is_the_systems = any(path.is_relative_to(folder) for folder in _SYSTEM_FOLDERS)
        return not is_the_systems and _HOUSEKEEPING_NAMES.isdisjoint(path.parts)

    def _was_written(self, path: Path) -> bool:
        """Whether the job itself has made this file, or a folder that it is in."""
        return not self._written.isdisjoint([path, *path.parents])

    def _place(self, path: Path) -> str:
        return unlisted.portable_path(path, self._working_folder)

    # Environment variables

    def _on_variable(self, name: str, asking_file: str) -> None:
        """Only what the user's own lines ask for counts: libraries read many that change nothing."""
        if self._is_paused:
            return
        with self._paused():
            is_of_this_job = name.startswith(_VARIABLES_OF_ONE_JOB) or name.endswith("_THREADS")
            is_secret = any(word in name.upper() for word in _WORDS_OF_SECRETS)
            if self._is_users_file(asking_file) and not is_of_this_job and not is_secret:
                self._add("variable", name, unlisted.fingerprint_of_variable(name, self._environment))

    def _is_users_file(self, file: str) -> bool:
        return _resolved(file) in self._users_files

    def _add(self, kind: unlisted.Kind, place: str, fingerprint: str | None) -> None:
        self._loaded[f"{kind} {place}"] = {"kind": kind, "file": place, "fingerprint": fingerprint}


@functools.cache
def _resolved(file: str) -> Path:
    return Path(file).resolve()
