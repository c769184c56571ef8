"""From the user's table to the audit of the predictions in it."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd
import pyarrow as pa

from wcst.auditing.predictions.audit import audit
from wcst.auditing.predictions.result import Audit, Findings
from wcst.auditing.settings import Layout
from wcst.errors import InputError
from wcst.names import names
from wcst.spreadsheet.table import Written, read_written


def audit_file(
    path: Path,
    layout: Layout,
    predictions: Sequence[str],
    classes: Sequence[str] | None,
    threshold: float | None = None,
) -> Audit | Findings:
    """A name among `predictions` may be a pattern, such as p_*."""
    written = read_written(path, sheet=layout.sheet, encoding=layout.encoding)
    outputs = [column for name in predictions for column in _matches(written, name) or [written.column(name)]]
    labels = written_labels(written, layout)
    names_classes = len(outputs) == 1 and threshold is None and _names_classes(written, outputs[0], labels[0])
    table, layout = typed(written, layout, outputs, text=outputs if names_classes else [])
    notes = written.notes
    # The text is several times the size of the numbers, and Arrow would keep its memory for later use.
    del written
    pa.default_memory_pool().release_unused()
    try:
        found = audit(
            table,
            labels,
            outputs,
            layout.cues,
            split=layout.split,
            group=layout.group,
            classes=classes,
            threshold=threshold,
            kinds=layout.kinds,
        )
    except InputError as error:
        raise in_file(path, error) from None
    for each in found.labels.values() if isinstance(found, Findings) else [found]:
        each.notes[:0] = notes
    return found


def in_file(path: Path, error: InputError) -> InputError:
    return InputError(f"{path}: {str(error).removeprefix('the table').lstrip(':, ')}")


def _matches(written: Written, pattern: str) -> list[str]:
    return [] if pattern in written.text else [name for name in written.text if fnmatchcase(name, pattern)]


def _names_classes(written: Written, predictions: str, label: str) -> bool:
    """Whether the predictions are spelled as the labels are, and so must keep their spelling: 1.10, 007."""
    cells = written.text[predictions].dropna().iloc[:10_000].drop_duplicates()
    return bool(cells.isin(written.text[label].unique()).mean() > 0.5)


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
