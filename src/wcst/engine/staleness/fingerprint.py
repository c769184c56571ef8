"""The code behind a job: which files, and a fingerprint of each."""

import sys
import sysconfig
from collections.abc import Iterable
from importlib.machinery import PathFinder
from pathlib import Path

from wcst.engine.staleness.syntax import Parsed, parse
from wcst.engine.staleness.unlisted import GONE, is_in_a_cache, portable_path, present_fingerprint
from wcst.errors import InputError
from wcst.files import sha256
from wcst.home import Home

SCRIPT = "scripts."
# The index of public names, and progress lines. No result can depend on either.
_PLUMBING = ("wcst", "wcst.progress")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
Loaded = dict[str, dict[str, str | None]]
"""Each module that a job loaded unforeseen: its `fingerprint`, and its `file` unless its name finds it.

Also each file, folder and variable that the user's code read. Those have a `kind`.
"""


class Fingerprints:
    """A name is a module, `scripts.<name>`, a file of the package (`report/page.html`) or `./<path>`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._folders = [Path(folder) for folder in dict.fromkeys(["", *sys.path])]
        self._parsed: dict[Path, Parsed] = {}
        self._places: dict[tuple[str, Path | None], Path | None] = {}
        self._unlisted: dict[str, str | None] = {}
        self._closures: dict[tuple[str, ...], dict[str, str]] = {}

    def of(self, names: Iterable[str]) -> dict[str, str]:
        """The fingerprints of these, and of all that they use of wcst and of the user's code."""
        roots = tuple(names)
        if roots not in self._closures:
            found = {name: self._fingerprint(name, path) for name, path in sorted(self.files(roots).items())}
            self._closures[roots] = {name: value for name, value in found.items() if value}
        return self._closures[roots]

    def files(self, names: Iterable[str], idle: bool = False) -> dict[str, Path]:
        """With `idle`, also what is imported and has no say in the result."""
        found: dict[str, Path] = {}

        def add(name: str, beside: Path | None, root: str) -> None:
            path = self._locate(name, beside)
            # Other installed packages count by their versions, which play no part.
            if not path or name in found or (is_installed(path) and _top(name) not in ("wcst", _top(root))):
                return
            if name in _PLUMBING and not idle:
                return
            found[name] = path
            if path.suffix == ".py":
                parsed = self.parsed(name, path)
                # wcst imports none of the user's code, whatever their files are called.
                ours = _top(name) == "wcst" or self._script(name)
                for other in (*_parents(name), *parsed.imports):
                    if _top(other) == "wcst" or not ours:
                        add(other, beside, root)

        for name in names:
            if not self._locate(name, None) and not PathFinder.find_spec(_top(name), [".", *sys.path]):
                raise InputError(
                    f"There is no module {name!r}. Put {_top(name)}.py in this folder, or on PYTHONPATH."
                )
            add(name, Path(name).parent if name.startswith("./") else None, name)
        return found

    def imports(self, names: Iterable[str]) -> set[str]:
        """Every module and package that their code names, installed ones too."""
        code = (self.parsed(name, path) for name, path in self.files(names).items() if path.suffix == ".py")
        return {part for parsed in code for name in parsed.imports for part in (*_parents(name), name)}

    def is_users(self, name: str) -> bool:
        path = self._locate(name, None)
        return path is not None and not is_installed(path) and _top(name) != "wcst"

    def note(self, name: str, path: Path, source: bytes) -> dict[str, str | None]:
        """A module's entry of `Loaded`."""
        by_name = self._locate(name, None)
        file = None if by_name and by_name.resolve() == path.resolve() else portable_path(path, Path.cwd())
        return {"file": file, "fingerprint": parse(source).fingerprint}

    def refreshed(self, loaded: Loaded) -> Loaded:
        """The same entries as they are now."""
        return {name: then | {"fingerprint": self._present(name, then)} for name, then in loaded.items()}

    def changed(self, loaded: Loaded) -> list[str]:
        return [name for name, now in self.refreshed(loaded).items() if now != loaded[name]]

    def causes(self, loaded: Loaded) -> list[str]:
        """The changes, in words."""
        changed = self.changed(loaded)
        modules = [name for name in changed if "kind" not in loaded[name]]
        found = [f"the {name}, which its code reads, has changed" for name in changed if name not in modules]
        return [f"code changed: {', '.join(modules)}", *found] if modules else found

    def own_files(self, names: Iterable[str], loaded: Loaded) -> dict[str, Path]:
        """The user's files of code, each by the path at which a folder on `sys.path` would have it."""
        found = self.files(names)
        found |= {name: path for name, entry in loaded.items() if (path := self._loaded_module(name, entry))}
        own = {}
        for name, path in found.items():
            is_ours = self._script(name) or path.resolve().is_relative_to(self._home.package)
            if is_ours or is_installed(path.resolve()) or not path.is_file():
                continue
            if name.startswith("./") or loaded.get(name, {}).get("file"):
                is_inside = path.resolve().is_relative_to(Path.cwd())
                own[path.resolve().relative_to(Path.cwd()).as_posix() if is_inside else path.name] = path
            else:
                ending = "/__init__.py" if path.name == "__init__.py" else ".py"
                own[name.replace(".", "/") + ending] = path
        return own

    def source(self, path: Path) -> bytes:
        """As it was when it was fingerprinted, if it has been."""
        return self._parsed[path].source if path in self._parsed else path.read_bytes()

    def _present(self, name: str, entry: dict[str, str | None]) -> str | None:
        if kind := entry.get("kind"):
            if name not in self._unlisted:
                self._unlisted[name] = present_fingerprint(kind, str(entry["file"]))
            was_evicted = self._unlisted[name] == GONE and is_in_a_cache(str(entry["file"]))
            return entry["fingerprint"] if was_evicted else self._unlisted[name]
        path = self._loaded_module(name, entry)
        return self.parsed(name, path).fingerprint if path and path.is_file() else GONE

    def _loaded_module(self, name: str, entry: dict[str, str | None]) -> Path | None:
        if "kind" in entry:
            return None
        return Path(file).expanduser() if (file := entry["file"]) else self._locate(name, None)

    def _script(self, name: str) -> Path | None:
        """None for a module in a user's own folder `scripts`."""
        path = self._home.script(name.removeprefix(SCRIPT))
        return path if name.startswith(SCRIPT) and path.is_file() else None

    def _locate(self, name: str, beside: Path | None) -> Path | None:
        if "/" in name:
            return Path(name) if name.startswith("./") else self._home.package / name
        if (name, beside) not in self._places:
            folders = [*filter(None, [beside]), *self._folders]
            if _top(name) == "wcst":
                folders = [self._home.package.parent]
            stems = (folder.joinpath(*name.split(".")) for folder in folders)
            files = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
            self._places[name, beside] = self._script(name) or next(filter(Path.is_file, files), None)
        return self._places[name, beside]

    def _fingerprint(self, name: str, path: Path) -> str | None:
        return self.parsed(name, path).fingerprint if path.suffix == ".py" else sha256(path)

    def parsed(self, name: str, path: Path) -> Parsed:
        if path not in self._parsed:
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            try:
                self._parsed[path] = parse(path.read_bytes(), package)
            except SyntaxError as error:
                raise InputError(f"{path}, line {error.lineno}: {error.msg}. Mend it.") from None
        return self._parsed[path]


def is_installed(path: Path) -> bool:
    return "-packages/" in str(path) or str(path).startswith(_STANDARD_LIBRARY)


def _top(name: str) -> str:
    return name.partition(".")[0]


def _parents(name: str) -> list[str]:
    return [] if "/" in name else [name.rsplit(".", depth)[0] for depth in range(1, name.count(".") + 1)]
