"""Filling a page's template, with its figures and tables inside it."""

import base64
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from wcst.figures.tables import for_reading

_MOST_EMBEDDED_BYTES = 20 << 20


def fill(template: Path, context: dict[str, Any]) -> str:
    """The template may extend `frame.html`, which every page shares."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["for_reading"] = for_reading
    return environment.get_template(template.name).render(context)


def picture(path: Path) -> dict[str, Any]:
    with Image.open(path) as image:
        return {"size": image.size, "image": _data("image/png", path.read_bytes())}


def download(path: Path) -> str:
    """The file itself, or where it is too large for a page, a link to it beside the report."""
    if path.stat().st_size > _MOST_EMBEDDED_BYTES:
        return f"tables/{path.name}"
    return _data("text/csv", path.read_bytes())


def _data(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
