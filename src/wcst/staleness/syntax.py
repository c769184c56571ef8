"""What a Python file does, in a form that Python's versions share.

Comments, layout, docstrings, type annotations and the words of errors are left out.
"""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from wcst.files import digest

_NO_MEANING = ("ctx", "kind", "type_comment", "type_ignores")
_ONLY_TYPES = ("__future__", "typing", "collections.abc")
_FIELD_KINDS = ("ClassVar", "InitVar", "KW_ONLY")


@dataclass(frozen=True)
class Parsed:
    source: bytes
    fingerprint: str | None
    """None for a file that does nothing."""
    imports: list[str]
    idle_imports: list[str]
    """Those that only annotations and errors use."""


@cache
def parse(source: bytes, package: str = "") -> Parsed:
    tree = ast.parse(source)
    named = _names(ast.walk(tree))
    nodes = list(ast.walk(_Essence().visit(tree)))
    statements = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    everything, used = list(_imports(statements, package)), _names(nodes)
    for node in statements:
        for_types = getattr(node, "module", None) in _ONLY_TYPES
        # A name that the file never mentions is there for other files.
        bound = {alias: (alias.asname or alias.name).partition(".")[0] for alias in node.names}
        node.names = [a for a, name in bound.items() if name in used or not (name in named or for_types)]
    form, imports = canonical(tree), list(_imports(statements, package))
    return Parsed(source, digest(form)[:16] if form[1] else None, imports, sorted({*everything} - {*imports}))


class _Essence(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        """No expression holds an annotation or a `raise`, and they are most of a tree."""
        return node if isinstance(node, ast.expr) else super().generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if node.decorator_list or "NamedTuple" in " ".join(map(ast.unparse, node.bases)):
            node.body = [_field(item) if isinstance(item, ast.AnnAssign) else item for item in node.body]
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return self.generic_visit(ast.Assign([node.target], node.value)) if node.value else None

    def visit_If(self, node: ast.If) -> Any:
        self.generic_visit(node)
        return node.orelse if ast.unparse(node.test).endswith("TYPE_CHECKING") else node

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        if isinstance(node.exc, ast.Call):
            node.exc.args = [argument for argument in node.exc.args if not _has_words(argument)]
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        node.msg = None
        return node


def _field(node: ast.AnnAssign) -> ast.stmt:
    """In a dataclass an annotation makes a field, whatever its type."""
    kinds = [kind for kind in _FIELD_KINDS if kind in ast.unparse(node.annotation)]
    return ast.Assign([ast.Constant(f"field {kinds}"), node.target], node.value or ast.Constant(...))


def _has_words(node: ast.AST) -> bool:
    return any(isinstance(part, ast.Constant) and isinstance(part.value, str) for part in ast.walk(node))


def _names(nodes: Iterable[ast.AST]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, ast.Name)}


def _imports(statements: Iterable[ast.Import | ast.ImportFrom], package: str) -> Iterator[str]:
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif node.names:
            above = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(part for part in (above, node.module) if part)
            yield from filter(None, [module, *(f"{module}.{alias.name}".lstrip(".") for alias in node.names)])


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
    if isinstance(node, ast.Import | ast.ImportFrom):
        return not node.names
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
