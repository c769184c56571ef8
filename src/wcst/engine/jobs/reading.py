"""Noting what a user's code reads while a job runs it, such as the weights that a model loads for itself.

No config lists these files, folders and variables, yet the result depends on them. So they go into the job's
record, and the job is stale once one of them changes.
"""

import contextlib
import os
import re
import sys
import threading
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from wcst.engine.jobs.callers import Callers
from wcst.engine.jobs.interception import Access, intercept_environment, intercept_files
from wcst.engine.staleness import unlisted
from wcst.engine.staleness.fingerprint import Loaded, is_installed

# These are no files, but the state of the machine at one moment.
_NOT_FILES = ("/proc", "/sys", "/dev")
# Libraries look up the machine and its user in these, of their own accord.
_SYSTEM_FOLDERS = (
    *("/etc", "/run", "/bin", "/sbin", "/lib", "/usr/lib", "/usr/bin", "/usr/share"),
    *(sys.prefix, sys.base_prefix),
)
_HOUSEKEEPING_NAMES = {".locks", ".no_exist", ".config", ".netrc", "token", "stored_tokens", "__pycache__"}
# SLURM and Snakemake set these anew for each job.
_OF_THE_SCHEDULER = re.compile(
    r"(SLURM|SLURMD|SNAKEMAKE)_\w+|WCST_(RUN|STUDIES)|(CUDA|ROCR)_VISIBLE_DEVICES|HOSTNAME|TMP|TMPDIR|TEMP|TEMPDIR"
    r"|(OMP|GOTO|OPENBLAS|MKL|NUMEXPR)_NUM_THREADS|VECLIB_MAXIMUM_THREADS"
)
_NAME_IN_QUOTES = re.compile(r"""["']([A-Z][A-Z0-9_]+)["']""")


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
        self._folders_made_if_missing: set[Path] = set()
        self._steps_that_copy: set[tuple[str, int | None]] = set()
        self._thread = threading.local()

    def start(self, imports: Collection[str]) -> None:
        """`imports` are the modules that the job's code imports."""
        intercept_files(self._on_access, imports)
        intercept_environment(self._on_variable, self._on_all_variables)

    def finish(self) -> None:
        """Stop noting, and forget the scratch files that the job has made, read and removed."""
        self._thread.is_paused = True
        for name, entry in list(self._loaded.items()):
            if entry.get("kind") in ("file", "folder"):
                path = unlisted.places(entry, self._working_folder)[0]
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
            callers = Callers.now(self._users_files)
            if not callers or (callers.are_reading_code and access != "load"):
                return
            path = Path(os.path.abspath(os.fsdecode(given)))  # noqa: PTH100
            if path in self._declared or path in self._users_files or _is_under(path, _NOT_FILES):
                return
            is_named = access != "load" and callers.has_user_named_path(path)
            if is_named or not self._is_housekeeping(path):
                place = unlisted.place_of(Path(os.fsdecode(given)), self._working_folder)
                self._note(access, path, place, is_named)

    def _note(self, access: Access, path: Path, place: unlisted.Entry, is_named: bool) -> None:
        is_own = self._was_written(path) or path in self._folders_made_if_missing
        if access in ("open", "load") or (access == "look" and not is_own):
            self._note_file(path, place, is_named)
        elif access == "list" and not self._was_written(path):
            self._add("folder", place, unlisted.fingerprint_of_folder(path))
        elif access in ("write", "make_folder"):
            # A log or a download is no input, unless it is opened for reading afterwards.
            is_there_already = access == "make_folder" and path.exists()
            (self._folders_made_if_missing if is_there_already else self._written).add(path)
            self._loaded.pop(f"file {place['file']}", None)

    def _note_file(self, path: Path, place: unlisted.Entry, is_named: bool) -> None:
        """The first sight of a file counts. So does its absence, since the code may go another way then."""
        earlier = self._loaded.get(f"file {place['file']}")
        if earlier and earlier["fingerprint"] != unlisted.GONE:
            return
        # Of their own accord libraries look for many folders, and in their caches for files that they lack.
        is_cached = not is_named and ".cache" in path.parts
        if is_named or path.is_file() or not (path.exists() or is_cached):
            self._add(
                "file", place | ({"cached": True} if is_cached else {}), unlisted.fingerprint_of_file(path)
            )

    def _is_housekeeping(self, path: Path) -> bool:
        if is_installed(path):
            return True
        if path.is_relative_to(self._working_folder):
            return not {"__pycache__", ".snakemake"}.isdisjoint(path.relative_to(self._working_folder).parts)
        return _is_under(path, _SYSTEM_FOLDERS) or not _HOUSEKEEPING_NAMES.isdisjoint(path.parts)

    def _was_written(self, path: Path) -> bool:
        """Whether the job itself has made this file, or a folder that it is in."""
        return not self._written.isdisjoint([path, *path.parents])

    # Environment variables

    def _on_variable(self, name: str) -> None:
        if self._is_paused:
            return
        with self._paused():
            callers = Callers.now(self._users_files)
            if (
                callers
                and callers.step not in self._steps_that_copy
                and callers.has_user_named_variable(name)
            ):
                self._note_variable(name)

    def _on_all_variables(self) -> None:
        """Some differ in every shell, so of a copy of all just those count that the code's file names."""
        if self._is_paused:
            return
        with self._paused():
            callers = Callers.now(self._users_files)
            if not callers or not callers.is_users_own_step:
                return
            self._steps_that_copy.add(callers.step)
            named = _NAME_IN_QUOTES.findall(Path(callers.user.f_code.co_filename).read_text(errors="replace"))
            prefixes = tuple(name for name in named if name.endswith("_"))
            for name in (*named, *(name for name in self._environment if name.startswith(prefixes))):
                self._note_variable(name)

    def _note_variable(self, name: str) -> None:
        if not _OF_THE_SCHEDULER.fullmatch(name):
            self._add("variable", {"file": name}, unlisted.fingerprint_of_variable(name, self._environment))

    def _add(self, kind: str, place: unlisted.Entry, fingerprint: str | None) -> None:
        self._loaded[f"{kind} {place['file']}"] = {"kind": kind, **place, "fingerprint": fingerprint}


def _is_under(path: Path, folders: Collection[str]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)
