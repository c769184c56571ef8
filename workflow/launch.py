"""Starts a script with the wcst that this file belongs to, whatever the environment has installed."""

import atexit
import contextlib
import gc
import importlib.util
import json
import os
import signal
import sys
import warnings
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

HOME = Path(__file__).resolve().parents[1]
PACKAGE = HOME.parent if HOME.name == "bundle" and not (HOME / "src").is_dir() else HOME / "src/wcst"
_STOPS = (signal.SIGINT, signal.SIGTERM)
Watcher = Callable[[str, Path, bytes], None]


def load_package() -> None:
    if Path(getattr(sys.modules.get("wcst"), "__file__", "")).resolve() != PACKAGE / "__init__.py":
        for name in [name for name in sys.modules if name.startswith("wcst.")]:
            del sys.modules[name]
        spec = importlib.util.spec_from_file_location("wcst", PACKAGE / "__init__.py")
        assert spec and spec.loader
        sys.modules["wcst"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["wcst"])


class Imports:
    """Compiles wcst's and the user's modules from the very bytes that it shows to a watcher.

    Cached bytecode goes by a file's size and second, and so can miss an edit.
    """

    def __init__(self) -> None:
        self._early: list[tuple[str, Path, bytes]] = []
        self._watcher: Watcher = lambda *seen: self._early.append(seen)
        usual, standard = SourceFileLoader.get_code, str(Path(importlib.__file__).parents[1])

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            installed = "-packages/" in loader.path or loader.path.startswith(standard)
            if installed and not loader.path.startswith(f"{PACKAGE}/"):
                return usual(loader, name)
            source = loader.get_data(loader.path)
            code = compile(source, loader.path, "exec", dont_inherit=True)
            self._watcher(name, Path(loader.path).resolve(), source)
            return code

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def watch(self, watcher: Watcher) -> None:
        self._watcher = watcher
        for seen in self._early:
            watcher(*seen)


def serve(requests: int, replies: int, modules: list[str]) -> list[str]:
    """Fork for each line of `requests`, and reply with the status. Only a child returns, with the line."""
    gc.disable()
    for name in modules:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    with (
        contextlib.suppress(BrokenPipeError),
        os.fdopen(requests) as lines,
        os.fdopen(replies, "w", 1) as statuses,
    ):
        for line in lines:
            # Python 3.12 warns of BLAS's idle threads, which BLAS starts anew in a child.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                if not (child := os.fork()):
                    return json.loads(line)
            # A job that is told to stop saves its state first, and its end is still to be reported.
            usual = {number: signal.signal(number, signal.SIG_IGN) for number in _STOPS}
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=statuses)
            for number, handler in usual.items():
                signal.signal(number, handler)
    os._exit(0)


def leave(statuses: list[int]) -> None:
    """Taking torch apart takes a second, and after the other exit handlers nothing needs it."""
    if statuses:
        sys.stdout.flush()
        os._exit(statuses[0])


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Until the job has begun there is nothing to save or say.
    imports, arguments, ended = Imports(), sys.argv[1:], list[int]()
    if arguments[0] == "--serve":
        atexit.register(leave, ended)
        arguments = serve(int(arguments[1]), int(arguments[2]), arguments[3:])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    load_package()
    from wcst.engine.jobs.runner import main

    ended.append(main(arguments[0], arguments[1], imports.watch))
    sys.exit(ended[0])
