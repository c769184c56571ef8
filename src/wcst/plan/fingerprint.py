"""Fingerprints of code: its syntax tree less docstrings, in a form that Python's versions share."""

import ast
import sys
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from wcst.errors import InputError
from wcst.files import digest, sha256
from wcst.home import Home

SCRIPT = "scripts."
_NO_MEANING = ("ctx", "kind", "type_comment", "type_ignores")


def canonical(node: Any) -> Any:
    """Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, list):
        return [canonical(item) for item in node if not _does_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 cuts an f-string's text into other pieces than 3.11.
        pieces: list[Any] = [""]
        for value in node.values:
            if isinstance(value, ast.Constant):
                pieces[-1] += value.value
            else:
                pieces += [canonical(value), ""]
        return pieces if len(pieces) > 1 else ascii(pieces[0])
    if not isinstance(node, ast.AST):
        return node
    fields = {name: canonical(value) for name, value in ast.iter_fields(node) if name not in _NO_MEANING}
    return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]


def _does_nothing(node: Any) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


class Fingerprints:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._parsed: dict[Path, tuple[str, list[str]]] = {}
        self._closures: dict[tuple[str, ...], dict[str, str]] = {}

    def of(self, names: Iterable[str]) -> dict[str, str]:
        """The fingerprint of each named module, and of all that they import from wcst or the user's code.

        A name may also be `scripts.<name>`, or a file in the package such as `report/page.html`.
        """
        roots = tuple(names)
        if roots not in self._closures:
            found: dict[str, str] = {}
            for name in roots:
                self._add(name, self._root(name), found)
            self._closures[roots] = dict(sorted(found.items()))
        return self._closures[roots]

    def _script(self, name: str) -> Path | None:
        """None for a module in a user's own folder `scripts`."""
        path = self._home.script(name.removeprefix(SCRIPT))
        return path if name.startswith(SCRIPT) and path.is_file() else None

    def _root(self, name: str) -> Path:
        if self._script(name) or name.startswith("wcst.") or "/" in name:
            return self._home.package.parent
        top = name.partition(".")[0]
        for folder in ["", *sys.path]:
            if _module_file(name, Path(folder)) or PathFinder.find_spec(top, [folder or "."]):
                return Path(folder)
        raise InputError(f"There is no module {name!r}. Put {top}.py in this folder, or on PYTHONPATH.")

    def _add(self, name: str, root: Path, found: dict[str, str]) -> None:
        if "/" in name:
            found[name] = sha256(self._home.package / name)
            return
        folder = self._home.package.parent if name.startswith("wcst.") else root
        path = self._script(name) or _module_file(name, folder)
        # wcst's own __init__ only lists the public names.
        if path is None or name in found or name == "wcst":
            return
        found[name], imported = self._parse(path, name)
        installed = root.name.endswith("-packages") or root == self._home.package.parent
        for other in (*_parents(name), *imported):
            # Other installed packages count by their versions, which play no part.
            if not installed or other.partition(".")[0] in ("wcst", name.partition(".")[0]):
                self._add(other, root, found)

    def _parse(self, path: Path, name: str) -> tuple[str, list[str]]:
        if path not in self._parsed:
            try:
                tree = ast.parse(path.read_bytes())
            except SyntaxError as error:
                raise InputError(f"{path}, line {error.lineno}: {error.msg}. Mend it.") from None
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            self._parsed[path] = digest(canonical(tree))[:16], list(_imports(tree, package))
        return self._parsed[path]


def _module_file(name: str, root: Path) -> Path | None:
    stem = root.joinpath(*name.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _parents(name: str) -> list[str]:
    return [name.rsplit(".", depth)[0] for depth in range(1, name.count(".") + 1)]


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            if module := ".".join(part for part in (above, node.module) if part):
                yield module
                yield from (f"{module}.{alias.name}" for alias in node.names)
