"""Names that tables use for something other than a cue."""

BOOKKEEPING = ("source", "row", "picture", "group")
RESERVED = frozenset({*BOOKKEEPING, "part", "diagonal", "predicted", "pictures"})
