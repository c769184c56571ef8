"""Starts a script with the wcst that this file belongs to, whatever the environment has installed."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

HOME = Path(__file__).resolve().parents[1]
PACKAGE = HOME.parent if HOME.name == "bundle" and not (HOME / "src").is_dir() else HOME / "src/wcst"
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


if __name__ == "__main__":
    imports = Imports()
    load_package()
    from wcst.jobs.runner import main

    sys.exit(main(sys.argv[1], sys.argv[2], imports.watch))
