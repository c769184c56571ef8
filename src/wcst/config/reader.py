"""A study file, read as YAML 1.2. Where the schema wants text, `1.10` and `010` keep their spelling."""

import json
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel
from ruamel.yaml import YAML, Node, ScalarNode, SequenceNode
from ruamel.yaml.constructor import SafeConstructor

from wcst.config.experiments import key_types

_TEXT, _WHOLE, _REAL, _TRUTH = (f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool"))
_NEVER_WANTED = ("tag:yaml.org,2002:timestamp", "tag:yaml.org,2002:value")
_YES_OR_NO = re.compile(r"yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF")
# Spaces that a page or a word processor leaves beside YAML's own marks. Inside a value they are its own.
_ODD = "[\u00a0\u2007\u202f\u3000]"
_STRAY = re.compile(rf"(?<![^\s:,\[{{-]){_ODD}|{_ODD}(?![^\s#:,\]}}])")


def read_yaml(content: bytes | str, schema: type[BaseModel]) -> Any:
    # YAML has JSON's encodings.
    text = content if isinstance(content, str) else content.decode(json.detect_encoding(content))
    yaml = YAML(typ="safe", pure=True)
    if (root := yaml.compose(_STRAY.sub(" ", text))) is None:
        return None
    _choose_types(yaml.constructor, root, schema)
    return yaml.constructor.construct_document(root)


def _choose_types(constructor: SafeConstructor, node: Node, wanted: Any) -> None:
    kinds = list(_alternatives(wanted))
    if not isinstance(node, ScalarNode):
        for kind in kinds:
            for child, its_kind in _children(node, kind):
                _choose_types(constructor, child, its_kind)
    elif node.tag in _NEVER_WANTED:
        node.tag = _TEXT
    elif node.style is None and _YES_OR_NO.fullmatch(node.value) and (Any in kinds or bool in kinds):
        node.tag = _TRUTH  # As text, an option such as `bias: no` would be true to the function that gets it.
    elif str in kinds and node.tag == _TRUTH and bool not in kinds:
        node.tag = _TEXT
    elif str in kinds and node.tag in (_WHOLE, _REAL):
        number = constructor.yaml_constructors[node.tag](constructor, node)
        if str(number) != node.value:
            node.tag = _TEXT


def _children(node: Node, kind: Any) -> Iterator[tuple[Node, Any]]:
    """Each node within this one, with the type that the schema wants of it."""
    fields = _keys_of(kind)
    if isinstance(node, SequenceNode):
        if get_origin(kind) is list:
            yield from ((item, get_args(kind)[0]) for item in node.value)
        elif fields:  # A section that is given as a bare list holds names.
            yield from ((item, str) for item in node.value)
        elif kind is Any:
            yield from ((item, Any) for item in node.value)
        return
    for key, value in node.value:
        if get_origin(kind) is dict:
            yield from zip((key, value), get_args(kind), strict=True)
        elif str(key.value) in fields:
            yield value, fields[str(key.value)]
        elif kind is Any:
            yield from ((key, Any), (value, Any))


def _keys_of(kind: Any) -> dict[str, Any]:
    """The type of each key, if `kind` is a section."""
    if is_dataclass(kind):
        return key_types(kind)
    return {name: field.annotation for name, field in getattr(kind, "model_fields", {}).items()}


def _alternatives(kind: Any) -> Iterator[Any]:
    if get_origin(kind) is Annotated:
        yield from _alternatives(get_args(kind)[0])
    elif get_origin(kind) in (Union, UnionType):
        for member in get_args(kind):
            yield from _alternatives(member)
    else:
        yield kind
