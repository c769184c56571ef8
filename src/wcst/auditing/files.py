"""From the user's table to the audit of the predictions in it."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from wcst.auditing.predictions import Audit, audit
from wcst.auditing.settings import Layout
from wcst.errors import InputError
from wcst.spreadsheet.table import Written, read_written


def audit_file(
    path: Path, layout: Layout, predictions: Sequence[str], classes: Sequence[str] | None
) -> Audit:
    """A name among `predictions` may be a pattern, such as p_*."""
    written = read_written(path, sheet=layout.sheet, encoding=layout.encoding)
    outputs = [column for name in predictions for column in _matches(written, name) or [written.column(name)]]
    table, layout = typed(written, layout, outputs, text=outputs if len(outputs) == 1 else [])
    assert layout.label is not None
    named = {"split": layout.split, "group": layout.group, "classes": classes, "kinds": layout.kinds}
    try:
        found = audit(table, layout.label, outputs, layout.cues, **named)  # type: ignore[arg-type]
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix('the table').lstrip(':, ')}") from None
    return replace(found, notes=written.notes + found.notes)


def _matches(written: Written, pattern: str) -> list[str]:
    return [] if pattern in written.text else [name for name in written.text if fnmatchcase(name, pattern)]


def typed(
    written: Written, layout: Layout, also: Sequence[str], text: Sequence[str]
) -> tuple[pd.DataFrame, Layout]:
    """The table, with classes and names as they are written, and the layout as the table spells it."""
    label, split, group = (
        name and written.column(name) for name in (layout.label, layout.split, layout.group)
    )
    cues = None if layout.cues is None else [written.column(name) for name in layout.cues]
    kinds = {written.column(name): kind for name, kind in layout.kinds.items()}
    kept = [name for name in (label, split, group, *text) if name]
    kept += [name for name, kind in kinds.items() if kind == "discrete"]
    unused = [] if cues is None else [name for name in written.text if name not in (*cues, *also)]
    layout = replace(layout, label=label, split=split, group=group, cues=cues, kinds=kinds)
    return written.parse(text=[*kept, *unused]), layout
