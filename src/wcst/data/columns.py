"""Names that tables use for something other than a cue."""

POOL = "(pool)"  # The user's own split. In brackets, since a stored data set may have a cue called pool.
BOOKKEEPING = ("source", "row", "picture", "group", POOL)
RESERVED = frozenset({*BOOKKEEPING, "part", "diagonal", "predicted", "pictures"})
