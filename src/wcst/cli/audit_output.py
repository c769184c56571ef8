"""`wcst audit`: its findings as text."""

import re
from pathlib import Path

import pandas as pd
from rich.cells import cell_len

from wcst.auditing.coding import few
from wcst.auditing.predictions import Audit
from wcst.auditing.wording import cue_lines, findings, group_lines, remedy_lines, remedy_sentence
from wcst.csvfile import read_csv
from wcst.files import read_json

_MOST_GROUPS = 8


def as_text(audit: Audit) -> str:
    lines = [audit.headline, "", f"{audit.rows:,} held-out rows, {audit.accuracy:.1%} right"]
    if len(audit.cues):
        lines += ["", *aligned(cue_lines(audit.cues))]
    lines += [
        "",
        "The worst groups",
        *aligned(group_lines(audit.groups.sort_values("accuracy", kind="stable").head(_MOST_GROUPS))),
    ]
    if said := [*findings(audit), *audit.notes]:
        lines += ["", *said]
    return "\n".join(map(printable, lines))


def model_text(results: Path) -> str:
    summary, remedies = read_json(results / "tables/audit.json"), read_csv(results / "tables/remedies.csv")
    cues, model = read_csv(results / "tables/cues.csv").set_index("cue"), summary["model"]
    lines = ["", summary["headline"], *filter(None, [remedy_sentence(remedies)]), ""]
    lines += [*aligned(cue_lines(cues)), ""] * bool(len(cues))
    lines += [*aligned(remedy_lines(remedies)), ""]
    lines += [
        f"The model's outputs were taken as {few(model['classes'])} ({model['order']}).",
        *summary["notes"],
    ]
    return "\n".join(map(printable, [*lines, f"The report is {results / 'report.html'}."]))


def aligned(table: pd.DataFrame) -> list[str]:
    columns = [[printable(str(cell)) for cell in (name, *cells)] for name, cells in table.items()]
    padded = [
        [cell + " " * (max(map(cell_len, cells)) - cell_len(cell)) for cell in cells] for cells in columns
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def printable(text: str) -> str:
    """Control codes in a table's cells must not reach the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text)
