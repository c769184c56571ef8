"""An audit's findings as text."""

import re
from pathlib import Path

import pandas as pd
from rich.cells import cell_len

from wcst.auditing.predictions.coding import few
from wcst.auditing.predictions.result import Result, Results
from wcst.auditing.report.checks import COPIES, FACTORS, FOUND, NOTED
from wcst.auditing.report.display import (
    cue_lines,
    edit_lines,
    part_lines,
    rate_lines,
    remedy_lines,
    scope,
    worst_groups,
)
from wcst.auditing.report.edit_wording import what_to_collect
from wcst.auditing.report.sections import Section, read_stored, sections_of, stored
from wcst.auditing.report.wording import remedy_sentences
from wcst.auditing.settings import FOUND_SOMETHING, MENDED

_MOST_GROUPS = 6


def as_text(found: Result | Results) -> str:
    summary, tables = stored(found, opportunity=False)
    lines = [summary["headline"]]
    for section in sections_of(summary, tables):
        lines += _section(section)
    if found.notes:
        lines += ["", *found.notes]
    return "\n".join(map(printable, lines))


def model_text(results: Path) -> str:
    summary, tables = read_stored(results, "remedies", "edits", "edits_after")
    sections, remedies, model = sections_of(summary, tables), tables["remedies"], summary["model"]
    lines = [summary["headline"]]
    if summary["status"] in FOUND_SOMETHING:
        lines.append(" ".join(remedy_sentences(remedies, tables["edits"], tables["edits_after"])))
    if remedies["helped"].any():
        lines.append(f"The new weights are {results / MENDED}.")
    else:
        for section in sections:
            about = "" if section.finding is None else f"For {section.finding}: "
            lines += [about + sentence for sentence in what_to_collect(section.edits)]
    for section in sections:
        lines += _section(section)
    if remedies["accuracy"].count() > 1:
        lines += ["", *aligned(remedy_lines(remedies))]
    lines += [
        "",
        f"The model's outputs were taken as {few(model['classes'])} ({model['order']}).",
        *summary["notes"],
    ]
    if "parts" in summary:
        lines.append(f"{results / 'figures/parts.png'} shows each part.")
    if summary["copies"]["found"]:
        lines.append(f"{results / 'tables/copies.csv'} lists the copies, and figures/copies.png shows some.")
    return "\n".join(map(printable, [*lines, f"The report is {results / 'report.html'}."]))


def _section(section: Section) -> list[str]:
    summary = section.summary
    blocks = [[f"Status: {summary['status']}. {scope(summary)}."]]
    if section.finding is not None:
        blocks[0].insert(0, f"== {section.finding}: {summary['headline']}")
    if len(section.edits):
        blocks += [aligned(edit_lines(section.edits)), summary["edit_findings"]]
    if len(section.parts):
        blocks.append(aligned(part_lines(section.parts)))
    if len(section.cues):
        blocks.append(aligned(cue_lines(section.cues)))
    blocks.append(
        [
            "The worst groups" if len(section.cues) else "The worst classes",
            *aligned(worst_groups(section.groups, section.pairs, _MOST_GROUPS)),
        ]
    )
    if "auc" in summary and len(section.rates):
        blocks.append(aligned(rate_lines(section.rates, section.cues)))
    blocks.append(summary["findings"])
    blocks.append(
        [
            f"{check['check'].capitalize()}: {check['detail']}."
            for check in summary.get("checks", [])
            if check["check"] in (COPIES, FACTORS) and check["result"] in (FOUND, NOTED)
        ]
    )
    return [line for block in blocks if block for line in ("", *block)]


def aligned(table: pd.DataFrame) -> list[str]:
    columns = [[printable(str(cell)) for cell in (name, *cells)] for name, cells in table.items()]
    padded = [
        [cell + " " * (max(map(cell_len, cells)) - cell_len(cell)) for cell in cells] for cells in columns
    ]
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def printable(text: str) -> str:
    """Control codes in a table's cells must not reach the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text)
