"""The figures of an audit."""

from typing import Any, NamedTuple


class Plan(NamedTuple):
    module: str
    """Its `draw` gets the style, the `tables` and the `options` by name."""
    tables: list[str]
    shows_pictures: bool = False
    options: dict[str, Any] | None = None


FIGURES = {
    "pulls": Plan("pulls", ["cues"]),
    "edits": Plan("edits", ["edits", "edit_map"]),
    "remedies": Plan("remedies", ["remedies"]),
    "slices": Plan("slices", ["thumbnails"], True),
    "edit_pairs": Plan("edit_pairs", ["edit_thumbnails"], True),
    "edit_map": Plan("edits", ["edits", "edit_map", "gallery_thumbnails"], True),
    **{
        name: Plan("gallery", ["gallery_thumbnails"], True, {"figure": name})
        for name in ("spots", "parts", "copies")
    },
}
