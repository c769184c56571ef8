"""Lists of names as users type them, on the command line or in a study's file."""

import csv


def names(texts: list[str] | None) -> list[str]:
    """Split each text at its commas. A name that holds one goes in double quotes."""
    return [name for row in csv.reader(texts or [], skipinitialspace=True) for name in row if name]
