"""Starts a script with the wcst that this file belongs to, whatever the environment has installed.

launch.py TASK_FILE SCRIPT                     runs one job
launch.py --serve REQUESTS REPLIES MODULE…     imports the modules, then forks for each job that is requested
"""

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
IS_BUNDLED = HOME.name == "bundle" and not (HOME / "src").is_dir()
PACKAGE = HOME.parent if IS_BUNDLED else HOME / "src/wcst"
OnImport = Callable[[str, Path, bytes], None]


def load_package() -> None:
    """Make `import wcst` give the package beside this file."""
    loaded = sys.modules.get("wcst")
    if loaded and Path(loaded.__file__ or "").resolve() == PACKAGE / "__init__.py":
        return
    for name in list(sys.modules):
        if name.startswith("wcst."):
            del sys.modules[name]
    spec = importlib.util.spec_from_file_location("wcst", PACKAGE / "__init__.py")
    assert spec and spec.loader
    sys.modules["wcst"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["wcst"])


class Imports:
    """Compiles wcst's and the user's modules from the very bytes that it shows to a watcher.

    Cached bytecode goes by a file's size and the second of its last change, and so can miss an edit.
    """

    def __init__(self) -> None:
        self._before_watching: list[tuple[str, Path, bytes]] = []
        self._watcher: OnImport | None = None
        get_cached_code = SourceFileLoader.get_code
        standard_library = str(Path(importlib.__file__).parents[1])

        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            in_packages = "/site-packages/" in loader.path or "/dist-packages/" in loader.path
            is_installed = in_packages or loader.path.startswith(standard_library)
            if is_installed and not loader.path.startswith(f"{PACKAGE}/"):
                return get_cached_code(loader, name)
            source = loader.get_data(loader.path)
            code = compile(source, loader.path, "exec", dont_inherit=True)
            self._show(name, Path(loader.path).resolve(), source)
            return code

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]

    def watch(self, watcher: OnImport) -> None:
        """Show it the modules that are loaded by now, and each one from now on."""
        self._watcher = watcher
        for module in self._before_watching:
            watcher(*module)

    def _show(self, name: str, path: Path, source: bytes) -> None:
        if self._watcher:
            self._watcher(name, path, source)
        else:
            self._before_watching.append((name, path, source))


def serve(requests: int, replies: int, modules: list[str]) -> list[str]:
    """Fork for each line from the pipe `requests`, and write the child's exit status to the pipe `replies`.

    Only a child returns, with the task file and the script that its line names.
    """
    # A collection in a child would write to all these objects, and so copy their pages.
    gc.disable()
    for name in modules:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    with (
        contextlib.suppress(BrokenPipeError),
        os.fdopen(requests) as lines,
        os.fdopen(replies, "w", buffering=1) as statuses,
    ):
        for line in lines:
            # Python 3.12 warns of BLAS's idle threads, which BLAS starts anew in a child.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                child = os.fork()
            if child == 0:
                return json.loads(line)
            # A job that is told to stop saves its state first, and its end is still to be reported.
            handlers = {stop: signal.signal(stop, signal.SIG_IGN) for stop in (signal.SIGINT, signal.SIGTERM)}
            _, status = os.waitpid(child, 0)
            print(os.waitstatus_to_exitcode(status), file=statuses)
            for stop, handler in handlers.items():
                signal.signal(stop, handler)
    os._exit(0)


def main(arguments: list[str]) -> None:
    status = None

    def exit_at_once() -> None:
        """Taking torch apart takes a second, and once the other exit handlers have run nothing needs it."""
        if status is not None:
            sys.stdout.flush()
            os._exit(status)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Until the job has begun there is nothing to save or say.
    imports = Imports()
    if arguments[0] == "--serve":
        atexit.register(exit_at_once)  # Before any other, so that it runs last.
        arguments = serve(int(arguments[1]), int(arguments[2]), modules=arguments[3:])
    signal.signal(signal.SIGINT, signal.default_int_handler)
    load_package()
    from wcst.engine.jobs import runner

    task_file, script = arguments
    status = runner.main(Path(task_file), script, imports.watch)
    sys.exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
