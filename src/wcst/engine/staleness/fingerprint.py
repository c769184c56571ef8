"""The code behind a job: which files it is in, and a fingerprint of each.

A piece of code has one of four kinds of name:

    wcst.figures.style, nets     a module, of wcst's or of the user's
    scripts.train                one of wcst's scripts
    results/report/page.html     another file in the package
    ./tools/count.py             a user's program, by its path
"""

import os
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from importlib.machinery import PathFinder
from pathlib import Path

from wcst.engine.staleness import unlisted
from wcst.engine.staleness.syntax import Parsed, parse
from wcst.engine.staleness.unlisted import Entry
from wcst.errors import InputError
from wcst.files import sha256
from wcst.home import Home

SCRIPT = "scripts."
UNCOUNTED_MODULES = ("wcst", "wcst.progress", "wcst.engine.jobs.alone")
"""No result can depend on these: the index of public names, progress lines, and running for a debugger."""

Loaded = dict[str, Entry]
"""What a job loaded that its key did not foresee, as its record has it."""

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_PACKAGE_FOLDERS = {"site-packages", "dist-packages"}


class Fingerprints:
    """Reads each file once, so one instance sees one state of the code. Make a new one to look again."""

    def __init__(self, home: Home, environment: Mapping[str, str] = os.environ) -> None:
        self._home = home
        self._environment = environment
        self._search_path = [Path(folder) for folder in dict.fromkeys(["", *sys.path])]
        self._parsed: dict[Path, Parsed] = {}
        self._located: dict[tuple[str, Path | None], Path | None] = {}
        self._of_names: dict[tuple[str, ...], dict[str, str]] = {}
        self._of_unlisted: dict[str, str | None] = {}

    # The code that a job is known to run, from its imports

    def of(self, names: Iterable[str]) -> dict[str, str]:
        """The fingerprints of the named code, and of all that it imports of wcst's and of the user's."""
        names = tuple(names)
        if names not in self._of_names:
            found = {name: self._fingerprint(name, path) for name, path in sorted(self.files(names).items())}
            self._of_names[names] = {name: fingerprint for name, fingerprint in found.items() if fingerprint}
        return self._of_names[names]

    def files(self, names: Iterable[str]) -> dict[str, Path]:
        """The files of the named code, and of all that it imports of wcst's and of the user's."""
        found: dict[str, Path] = {}
        for name in names:
            if not self._locate(name) and not PathFinder.find_spec(_top(name), [".", *sys.path]):
                raise InputError(
                    f"There is no module {name!r}. Put {_top(name)}.py in this folder, or on PYTHONPATH."
                )
            self._follow_imports(name, name, found)
        return found

    def imports(self, names: Iterable[str]) -> set[str]:
        """Every module and package that the named code imports, directly or not, installed ones too."""
        found = set()
        for name, path in self.files(names).items():
            if path.suffix == ".py":
                for imported in self.parsed(name, path).imports:
                    found |= {imported, *_parent_packages(imported)}
        return found

    def is_users(self, name: str) -> bool:
        """Whether a module is the user's own, and neither wcst's nor installed."""
        path = self._locate(name)
        return path is not None and not is_installed(path) and _top(name) != "wcst"

    def parsed(self, name: str, path: Path) -> Parsed:
        if path not in self._parsed:
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            try:
                self._parsed[path] = parse(path.read_bytes(), package)
            except SyntaxError as error:
                raise InputError(f"{path}, line {error.lineno}: {error.msg}. Mend it.") from None
        return self._parsed[path]

    def _follow_imports(self, name: str, start: str, found: dict[str, Path]) -> None:
        """Add `name` to `found`, and all that it imports. `start` is the name that led here."""
        if name in found or name in UNCOUNTED_MODULES:
            return
        program_folder = Path(start).parent if start.startswith("./") else None
        path = self._locate(name, program_folder)
        # An installed package counts only if the job names it, as it does the package of a user's model.
        if not path or (is_installed(path) and _top(name) not in ("wcst", _top(start))):
            return
        found[name] = path
        if path.suffix != ".py":
            return
        is_wcsts = _top(name) == "wcst" or self._script(name)
        for imported in (*_parent_packages(name), *self.parsed(name, path).imports):
            # wcst imports none of the user's code, even if a file of theirs is called `random.py`.
            if _top(imported) == "wcst" or not is_wcsts:
                self._follow_imports(imported, start, found)

    def _fingerprint(self, name: str, path: Path) -> str | None:
        return self.parsed(name, path).fingerprint if path.suffix == ".py" else sha256(path)

    # What a job turned out to load besides, as its record tells

    def entry_of_module(self, name: str, path: Path, source: bytes) -> Entry:
        """The entry for a module that a job is loading unforeseen."""
        by_name = self._locate(name)
        is_found_by_name = by_name and by_name.resolve() == path.resolve()
        place = {"file": None} if is_found_by_name else unlisted.place_of(path, Path.cwd())
        return place | {"fingerprint": parse(source).fingerprint}

    def refreshed(self, loaded: Loaded) -> Loaded:
        """The same entries, with the fingerprints that they have now."""
        return {name: entry | {"fingerprint": self._present(name, entry)} for name, entry in loaded.items()}

    def changed(self, loaded: Loaded) -> list[str]:
        """The names of the entries that have changed."""
        return [name for name, entry in loaded.items() if self._present(name, entry) != entry["fingerprint"]]

    def describe_changes(self, loaded: Loaded) -> list[str]:
        """A line for the modules that have changed, and one for each such file, folder or variable."""
        modules = self.changed(modules_in(loaded))
        lines = [f"code changed: {', '.join(modules)}"] if modules else []
        return lines + [
            f"the {name}, which its code reads, has changed" for name in self.changed(read_in(loaded))
        ]

    def _present(self, name: str, entry: Entry) -> str | None:
        if not entry["file"] and not entry.get("withheld"):
            path = self._locate(name)
            return self.parsed(name, path).fingerprint if path else unlisted.GONE
        if str(entry) not in self._of_unlisted:
            self._of_unlisted[str(entry)] = unlisted.present_fingerprint(entry, self._environment)
        return self._of_unlisted[str(entry)]

    def _file_of_module(self, name: str, entry: Entry) -> Path | None:
        return (
            next(filter(Path.is_file, unlisted.places(entry)), None) if entry["file"] else self._locate(name)
        )

    # The user's own code, which travels with an export

    def own_files(self, names: Iterable[str], loaded: Loaded) -> dict[str, Path]:
        """The user's files of code behind a job, each by its path from a folder on `sys.path`."""
        files: dict[str, Path | None] = dict(self.files(names))
        files |= {name: self._file_of_module(name, entry) for name, entry in modules_in(loaded).items()}
        own = {}
        for name, path in files.items():
            if not path or not path.is_file() or not self._is_users_file(name, path.resolve()):
                continue
            is_known_by_path = name.startswith("./") or loaded.get(name, {}).get("file")
            own[_from_working_folder(path) if is_known_by_path else _module_path(name, path)] = path
        return own

    def source(self, path: Path) -> bytes:
        """A file's text as it was when it was fingerprinted, or else as it is now."""
        return self._parsed[path].source if path in self._parsed else path.read_bytes()

    def _is_users_file(self, name: str, path: Path) -> bool:
        return not (self._script(name) or path.is_relative_to(self._home.package) or is_installed(path))

    # From a name to its file

    def _locate(self, name: str, program_folder: Path | None = None) -> Path | None:
        """A user's program also imports from its own folder."""
        if name.startswith("./"):
            return Path(name)
        if "/" in name:
            return self._home.package / name
        if (name, program_folder) not in self._located:
            self._located[name, program_folder] = self._script(name) or self._search(name, program_folder)
        return self._located[name, program_folder]

    def _search(self, module: str, program_folder: Path | None) -> Path | None:
        folders = [program_folder, *self._search_path] if program_folder else self._search_path
        if _top(module) == "wcst":
            folders = [self._home.package.parent]
        for folder in folders:
            stem = folder.joinpath(*module.split("."))
            for file in (stem / "__init__.py", stem.with_suffix(".py")):
                if file.is_file():
                    return file
        return None

    def _script(self, name: str) -> Path | None:
        """The file of one of wcst's scripts. A user may have a package called `scripts` too."""
        if not name.startswith(SCRIPT):
            return None
        path = self._home.script(name.removeprefix(SCRIPT))
        return path if path.is_file() else None


def modules_in(loaded: Loaded) -> Loaded:
    return {name: entry for name, entry in loaded.items() if "kind" not in entry}


def read_in(loaded: Loaded) -> Loaded:
    """The entries of the files, folders and variables that the user's code read."""
    return {name: entry for name, entry in loaded.items() if "kind" in entry}


def is_installed(path: Path) -> bool:
    return is_in_the_standard_library(path) or not _PACKAGE_FOLDERS.isdisjoint(path.parts)


def is_in_the_standard_library(path: Path) -> bool:
    return path.is_relative_to(_STANDARD_LIBRARY) and _PACKAGE_FOLDERS.isdisjoint(path.parts)


def _top(name: str) -> str:
    return name.partition(".")[0]


def _parent_packages(name: str) -> list[str]:
    """`a.b` and `a`, for `a.b.c`."""
    if "/" in name:
        return []
    return [name.rsplit(".", depth)[0] for depth in range(1, name.count(".") + 1)]


def _module_path(name: str, file: Path) -> str:
    ending = "/__init__.py" if file.name == "__init__.py" else ".py"
    return name.replace(".", "/") + ending


def _from_working_folder(file: Path) -> str:
    """A file's path from the working folder, or just its name if it lies elsewhere."""
    resolved = file.resolve()
    return resolved.relative_to(Path.cwd()).as_posix() if resolved.is_relative_to(Path.cwd()) else file.name
