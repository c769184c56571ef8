"""The fingerprint of a Python file: a hash of its code, without comments, docstrings and layout.

The form that is hashed is the same in every version of Python, which `ast.dump` is not.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from wcst.files import digest

_NO_MEANING = ("ctx", "kind", "type_comment", "type_ignores")


@dataclass(frozen=True)
class Parsed:
    source: bytes
    fingerprint: str | None
    """None for a file that does nothing."""
    imports: list[str]


@cache
def parse(source: bytes, package: str = "") -> Parsed:
    """`package` is the one that the file is in, from which its relative imports start."""
    tree = ast.parse(source)
    is_empty = all(map(_does_nothing, tree.body))
    fingerprint = None if is_empty else digest(_canonical(tree))[:16]
    return Parsed(source, fingerprint, list(_imports(tree, package)))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Each module that the code may load. `from a import b` gives both `a` and `a.b`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        start = package.rsplit(".", node.level - 1)[0] if node.level else ""
        module = _dotted(start, node.module)
        if module:
            yield module
        yield from (_dotted(module, alias.name) for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
        # That block loads nothing. Should it do so after all, the job notes the module as it loads.
        for statement in node.orelse:
            yield from _imports(statement, package)
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)


def _dotted(*parts: str | None) -> str:
    return ".".join(filter(None, parts))


def _canonical(node: Any) -> Any:
    """A syntax tree as a JSON value. Empty fields are left out, since each version of Python adds some."""
    if isinstance(node, list):
        return [_canonical(item) for item in node if not _does_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return _canonical_f_string(node)
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _canonical(value) for name, value in ast.iter_fields(node) if name not in _NO_MEANING}
    return [type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}]


def _canonical_f_string(node: ast.JoinedStr) -> Any:
    """Text and placeholders in turn. Adjacent text is joined, since Python 3.12 cuts it unlike 3.11."""
    pieces: list[Any] = [""]
    for value in node.values:
        if isinstance(value, ast.Constant):
            pieces[-1] += value.value
        else:
            pieces += [_canonical(value), ""]
    return pieces if len(pieces) > 1 else ascii(pieces[0])


def _does_nothing(node: Any) -> bool:
    """Whether a statement is a docstring, or the `pass` or `...` that takes its place."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
