"""Being told of each file, folder and environment variable that this process reads.

These functions change the whole process for good, so only a job's own process calls them.
"""

import contextlib
import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Collection
from typing import Any, Literal

Access = Literal["open", "load", "look", "list", "write", "make_folder"]
"""`load` is of a compiled module, and `look` is any other use that may depend on a file's contents."""
OnAccess = Callable[[Access, Any], None]
"""Is given the path as the caller gave it, which may also be a file descriptor or None."""

# These open files in compiled code, of which Python raises no event.
_COMPILED_READERS = {
    "safetensors": "safe_open",
    "h5py": "File",
    "onnxruntime": "InferenceSession",
    "cv2": "imread",
}
_FLAGS_OF_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def intercept_files(on_access: OnAccess, imports: Collection[str]) -> None:
    """Of the libraries that read in compiled code, those among `imports` are watched, and safetensors."""
    for library, reader in _COMPILED_READERS.items():
        if library in imports or library == "safetensors":
            with contextlib.suppress(ImportError):  # It may be optional to the code that imports it.
                _intercept_reader(library, reader, on_access)
    _intercept_stat(on_access)
    sys.addaudithook(functools.partial(_on_python_event, on_access))


def _on_python_event(on_access: OnAccess, event: str, arguments: tuple[Any, ...]) -> None:
    """The events and their arguments are listed at docs.python.org/3/library/audit_events.html."""
    if event == "open":
        path, _, flags = arguments
        on_access("write" if flags & _FLAGS_OF_WRITING else "open", path)
    elif event in ("os.listdir", "os.scandir"):
        on_access("list", arguments[0] or ".")
    elif event in ("sqlite3.connect", "ctypes.dlopen"):
        on_access("look", arguments[0])
    elif event == "os.mkdir":
        on_access("make_folder", arguments[0])
    elif event in ("os.rename", "os.symlink"):
        on_access("write", arguments[1])
    elif event == "import":  # Only a compiled module comes with its file.
        on_access("load", arguments[1])


def _intercept_stat(on_access: OnAccess) -> None:
    """Code that asks whether a file exists, or which is the newest, depends on that file too."""
    original = os.stat
    os.stat = _reporting(original, "look", on_access)
    # shutil and others ask these sets what `os.stat` can do.
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if original in able:
            able.add(os.stat)


def _intercept_reader(library: str, name: str, on_access: OnAccess) -> None:
    original = getattr(importlib.import_module(library), name)
    if inspect.isfunction(original.__init__):  # A class that is written in Python must stay a class.
        original.__init__ = _reporting(original.__init__, "open", on_access)
        return
    reporting = _reporting(original, "open", on_access)
    # The library's own submodules have imported the reader by name.
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == library and vars(module).get(name) is original:
            setattr(module, name, reporting)


def _reporting(original: Callable[..., Any], access: Access, on_access: OnAccess) -> Callable[..., Any]:
    """`original`, which first reports the first path among its arguments."""

    @functools.wraps(original, updated=())
    def call(*arguments: Any, **named: Any) -> Any:
        paths = (value for value in (*arguments, *named.values()) if isinstance(value, str | os.PathLike))
        on_access(access, next(paths, None))
        return original(*arguments, **named)

    return call


def intercept_environment(on_read: Callable[[str], None], on_copy: Callable[[], None]) -> None:
    """`on_read` is given a variable's name. `on_copy` hears of a walk over all, which names none."""
    kind: Any = type(os.environ)
    get, walk = kind.__getitem__, kind.__iter__

    def read(environment: Any, name: Any) -> Any:
        if isinstance(name, str | bytes):
            on_read(os.fsdecode(name))
        return get(environment, name)

    def copy(environment: Any) -> Any:
        on_copy()
        return walk(environment)

    kind.__getitem__, kind.__iter__ = read, copy
