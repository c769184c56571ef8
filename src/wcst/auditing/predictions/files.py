"""Reading the columns that a `Layout` names from the user's table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wcst.auditing.settings import Layout
from wcst.errors import InputError
from wcst.names import names
from wcst.spreadsheet.table import Written


def in_file(path: Path, error: InputError) -> InputError:
    return InputError(f"{path}: {str(error).removeprefix('the table').lstrip(':, ')}")


def written_labels(written: Written, layout: Layout) -> list[str]:
    """The columns that --label names: one, even if its name holds a comma, or several."""
    if not layout.label:
        return []
    if layout.label in written.text.columns:
        return [written.column(layout.label)]
    given = names([layout.label]) or [layout.label]
    return [written.column(name) for name in dict.fromkeys(given)]


def typed(
    written: Written, layout: Layout, also: Sequence[str], text: Sequence[str]
) -> tuple[pd.DataFrame, Layout]:
    """The table, with classes and names as they are written, and the layout as the table spells it."""
    split, group = (name and written.column(name) for name in (layout.split, layout.group))
    cues = None if layout.cues is None else [written.column(name) for name in layout.cues]
    kinds = {written.column(name): kind for name, kind in layout.kinds.items()}
    kept = [name for name in (*written_labels(written, layout), split, group, *text) if name]
    kept += [name for name, kind in kinds.items() if kind == "discrete"]
    unused = [] if cues is None else [name for name in written.text if name not in (*cues, *also)]
    layout = replace(layout, split=split, group=group, cues=cues, kinds=kinds)
    return written.parse(text=[*kept, *unused], measures=also), layout
