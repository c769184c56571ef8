"""A Python file as it is written, but for comments, docstrings and layout.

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
    tree = ast.parse(source)
    form = canonical(tree)
    _, contents = form
    return Parsed(source, digest(form)[:16] if contents else None, list(_imports(tree, package)))


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Each module that the code may load. `from a import b` gives both `a` and `a.b`."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = package.rsplit(".", node.level - 1)[0] if node.level else ""
        module = ".".join(part for part in (above, node.module) if part)
        yield from filter(None, [module, *(f"{module}.{alias.name}".lstrip(".") for alias in node.names)])
    elif isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
        # Its text counts, but it loads nothing. Were that wrong, the job would note the module as it loads.
        for statement in node.orelse:
            yield from _imports(statement, package)
    elif not isinstance(node, ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imports(child, package)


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
    """A docstring, or the `pass` or `...` that takes its place."""
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
