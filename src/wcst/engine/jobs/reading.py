"""Noting what a user's code reads while a job runs it, such as the weights that a model loads for itself."""

import contextlib
import functools
import importlib
import inspect
import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from wcst.engine.staleness import unlisted
from wcst.engine.staleness.fingerprint import Loaded, is_installed

# These open files in compiled code, of which Python's audit events tell nothing.
_COMPILED_READERS = {
    "safetensors": "safe_open",
    "h5py": "File",
    "onnxruntime": "InferenceSession",
    "cv2": "imread",
}
_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# What libraries look up about the machine and its user, which says nothing about a model.
_SYSTEM = ("/proc", "/sys", "/etc", "/run", "/bin", "/sbin", "/lib", "/usr/lib", "/usr/bin", "/usr/share")
_HOUSEKEEPING = (".locks", ".no_exist", ".config", ".netrc", "token", "stored_tokens", "__pycache__")
_LOOK_AT_CODE = ("importlib._bootstrap", "importlib.metadata", "importlib_metadata", "inspect", "linecache")
_DIFFER_IN_EACH_JOB = ("SLURM", "CUDA_", "ROCR_", "TMP", "TEMP", "HOSTNAME", "SNAKEMAKE", "WCST_")
_SECRET = ("TOKEN", "SECRET", "PASSWORD", "_KEY")


class Reading:
    """Adds to `loaded` each file, folder and variable that is read by, or on behalf of, the user's code."""

    def __init__(self, loaded: Loaded, users_files: Collection[Path], declared: Collection[Path]) -> None:
        """`users_files` grows as modules load. `declared` are the job's own files, which count already."""
        self._loaded, self._users_files, self._here = loaded, users_files, Path.cwd()
        self._declared = {path.absolute() for path in declared}
        self._environment = dict(os.environ)
        self._written: set[Path] = set()
        self._busy = threading.local()
        self._resolved = functools.cache(lambda file: Path(file).resolve())

    def start(self, imports: Collection[str]) -> None:
        """`imports` are the modules that the job's code names."""
        for library in _COMPILED_READERS.keys() & {"safetensors", *imports}:
            with contextlib.suppress(ImportError):  # It may be optional to the code that names it.
                self._wrap_reader(library, _COMPILED_READERS[library])
        # Code that asks whether a file exists, or which is the newest, depends on that file too.
        usual_stat, os.stat = os.stat, self._noting(os.stat, opens=False)
        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if usual_stat in abilities:
                abilities.add(os.stat)
        self._wrap_environment()
        sys.addaudithook(self._on_event)

    def finish(self) -> None:
        """Forget the scratch files that the job has made, read and removed."""
        self._busy.now = True
        for name, entry in list(self._loaded.items()):
            if entry.get("kind") in ("file", "folder"):
                path = self._here / Path(str(entry["file"])).expanduser()
                if self._was_written(Path(os.path.normpath(path))) and not path.exists():
                    del self._loaded[name]

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            self._note(self._wrote if arguments[2] & _WRITING else self._opened, arguments[0])
        elif event in ("os.listdir", "os.scandir"):
            self._note(self._listed, arguments[0] or ".")
        elif event in ("sqlite3.connect", "ctypes.dlopen"):
            self._note(self._looked_at, arguments[0])
        elif event == "os.mkdir":
            self._note(self._made_folder, arguments[0])
        elif event in ("os.rename", "os.symlink"):
            self._note(self._wrote, arguments[1])
        elif event == "import" and arguments[1]:  # Only a compiled module comes with its file.
            self._note(self._opened, arguments[1], while_importing=True)

    def _note(self, handle: Callable[[Path], None], given: Any, while_importing: bool = False) -> None:
        if getattr(self._busy, "now", False) or not isinstance(given, str | bytes | os.PathLike):
            return
        with self._unwatched():
            path = Path(os.path.abspath(os.fsdecode(given)))  # noqa: PTH100  # A link may be pointed elsewhere.
            if self._is_for_the_user(sys._getframe(), while_importing) and self._may_count(path):
                handle(path)

    def _opened(self, path: Path) -> None:
        place = unlisted.portable_path(path, self._here)
        name = f"file {place}"
        is_new = name not in self._loaded or self._loaded[name]["fingerprint"] == unlisted.GONE
        # Libraries look in their caches for many files that they do not need.
        is_missed = not path.exists() and not unlisted.is_in_a_cache(place)
        if is_new and (path.is_file() or is_missed):
            self._add("file", path, unlisted.fingerprint_of_file(path))

    def _looked_at(self, path: Path) -> None:
        if not self._was_written(path):
            self._opened(path)

    def _listed(self, path: Path) -> None:
        if not self._was_written(path):
            self._add("folder", path, unlisted.fingerprint_of_folder(path))

    def _wrote(self, path: Path) -> None:
        """A log or a download is no input, unless it is read afterwards."""
        self._written.add(path)
        self._loaded.pop(f"file {unlisted.portable_path(path, self._here)}", None)

    def _made_folder(self, path: Path) -> None:
        if not path.exists():
            self._wrote(path)

    def _add(self, kind: unlisted.Kind, path: Path, fingerprint: str | None) -> None:
        place = unlisted.portable_path(path, self._here)
        self._loaded[f"{kind} {place}"] = {"kind": kind, "file": place, "fingerprint": fingerprint}

    def _is_for_the_user(self, frame: FrameType | None, while_importing: bool) -> bool:
        """What is read in order to import or inspect a library is that library's own affair."""
        while frame:
            file = frame.f_code.co_filename
            if self._resolved(file) in self._users_files:
                return True
            if str(frame.f_globals.get("__name__")).startswith(_LOOK_AT_CODE) and not while_importing:
                return False
            frame = frame.f_back
        return False

    def _may_count(self, path: Path) -> bool:
        if is_installed(path) or path in self._declared or path in self._users_files:
            return False
        if path.is_relative_to(self._here):
            return not {"__pycache__", ".snakemake"} & set(path.relative_to(self._here).parts)
        is_system = any(path.is_relative_to(folder) for folder in (*_SYSTEM, sys.prefix, sys.base_prefix))
        return not is_system and not any(part in _HOUSEKEEPING for part in path.parts)

    def _was_written(self, path: Path) -> bool:
        return not self._written.isdisjoint([path, *path.parents])

    @contextlib.contextmanager
    def _unwatched(self) -> Iterator[None]:
        self._busy.now = True
        try:
            yield
        finally:
            self._busy.now = False

    def _noting(self, usual: Callable[..., Any], opens: bool = True) -> Callable[..., Any]:
        @functools.wraps(usual, updated=())
        def call(*arguments: Any, **named: Any) -> Any:
            paths = (value for value in (*arguments, *named.values()) if isinstance(value, str | os.PathLike))
            self._note(self._opened if opens else self._looked_at, next(paths, None))
            return usual(*arguments, **named)

        return call

    def _wrap_reader(self, library: str, name: str) -> None:
        usual = getattr(importlib.import_module(library), name)
        if inspect.isfunction(usual.__init__):  # A class that is written in Python keeps its identity.
            usual.__init__ = self._noting(usual.__init__)
            return
        watched = self._noting(usual)
        for module_name, module in list(sys.modules.items()):
            if module_name.partition(".")[0] == library and vars(module).get(name) is usual:
                setattr(module, name, watched)

    def _wrap_environment(self) -> None:
        """Only what the user's own lines ask for: libraries read many variables that change no result."""
        usual = type(os.environ).__getitem__

        def read(environment: Any, name: Any) -> Any:
            frame: Any = sys._getframe(1)
            while frame.f_globals.get("__name__") in ("os", "collections.abc") and frame.f_back:
                if frame.f_code.co_name not in ("get", "getenv", "__contains__"):
                    break
                frame = frame.f_back
            if isinstance(name, str) and not getattr(self._busy, "now", False):
                with self._unwatched():
                    if self._resolved(frame.f_code.co_filename) in self._users_files:
                        self._read_variable(name)
            return usual(environment, name)

        type(os.environ).__getitem__ = read  # type: ignore[method-assign]

    def _read_variable(self, name: str) -> None:
        is_the_jobs = name.startswith(_DIFFER_IN_EACH_JOB) or name.endswith("_THREADS")
        if not is_the_jobs and not any(word in name.upper() for word in _SECRET):
            fingerprint = unlisted.fingerprint_of_variable(name, self._environment)
            self._loaded[f"variable {name}"] = {"kind": "variable", "file": name, "fingerprint": fingerprint}
