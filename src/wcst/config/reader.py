"""YAML read as its writer meant it, where PyYAML would take 1e-5 for text, 010 for 8 and 1.10 for 1.1."""

import re
from collections.abc import Iterator
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import yaml
from pydantic import BaseModel

_TEXT, _WHOLE, _REAL, _TRUTH = (f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool"))
_KEPT = (_TRUTH, "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")
# Those that a page or a word processor leaves beside YAML's own marks. Inside a value they are its own.
_ODD = "[\u00a0\u2007\u202f\u3000]"
_STRAY = re.compile(rf"(?<![^\s:,\[{{-]){_ODD}|{_ODD}(?![^\s#:,\]}}\0])")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _KEPT]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, content: bytes | str) -> None:
        super().__init__(content)  # As bytes, YAML itself deals with a BOM and UTF-16.
        self.buffer = _STRAY.sub(" ", self.buffer)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML's readers let a repeated key replace the first without a word."""
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                problem = f"the key {key.value!r} is there twice, and the two must be merged"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def _whole(loader: _Loader, node: yaml.ScalarNode) -> int:
    return int(node.value.replace("_", ""), 16 if "x" in node.value else 10)


_Loader.add_constructor(_WHOLE, _whole)
_Loader.add_implicit_resolver(_WHOLE, re.compile(r"[-+]?([0-9][0-9_]{0,99}|0x[0-9a-fA-F]+)$"), None)
_Loader.add_implicit_resolver(
    _REAL,
    re.compile(r"[-+]?(([0-9][0-9_]*\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|\.(inf|Inf|INF|nan|NaN|NAN))$"),
    None,
)


def read_yaml(content: bytes | str, schema: type[BaseModel]) -> Any:
    """Plain values. Where `schema` takes text, what looks like a number or a truth value stays as it is."""
    loader = _Loader(content)
    if (root := loader.get_single_node()) is None:
        return None
    _keep_text(loader, root, schema)
    return loader.construct_document(root)


def _keep_text(loader: _Loader, node: yaml.Node, wanted: Any) -> None:
    kinds = list(_alternatives(wanted))
    if isinstance(node, yaml.ScalarNode):
        if str in kinds and _respelled(loader, node) and not (node.tag == _TRUTH and bool in kinds):
            node.tag = _TEXT
        return
    for kind in kinds:
        for child, its_kind in _children(node, kind):
            _keep_text(loader, child, its_kind)


def _respelled(loader: _Loader, node: yaml.ScalarNode) -> bool:
    read = node.tag in (_WHOLE, _REAL) and loader.yaml_constructors[node.tag](loader, node)
    return node.tag == _TRUTH or (read is not False and str(read) != node.value)


def _children(node: yaml.Node, kind: Any) -> Iterator[tuple[yaml.Node, Any]]:
    fields = getattr(kind, "model_fields", None)
    if isinstance(node, yaml.SequenceNode):
        if get_origin(kind) is list or fields:  # A section that is given as a bare list holds names.
            yield from ((item, str if fields else get_args(kind)[0]) for item in node.value)
        return
    for key, value in node.value:
        if get_origin(kind) is dict:
            yield from zip((key, value), get_args(kind), strict=True)
        elif fields and (field := fields.get(str(key.value))):
            yield value, field.annotation


def _alternatives(kind: Any) -> Iterator[Any]:
    if get_origin(kind) is Annotated:
        yield from _alternatives(get_args(kind)[0])
    elif get_origin(kind) in (Union, UnionType):
        for member in get_args(kind):
            yield from _alternatives(member)
    else:
        yield kind
