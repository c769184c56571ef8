"""The figures of an audit."""

TABLES_BY_FIGURE = {
    "pulls": ["cues"],
    "edits": ["edits", "edit_map"],
    "remedies": ["remedies"],
    "slices": ["thumbnails"],
    "edit_pairs": ["edit_thumbnails"],
}
SHOWING_PICTURES = ("slices", "edit_pairs")
