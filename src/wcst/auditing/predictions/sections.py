"""An audit as it is stored and shown: a summary, and a section for the classes or for each finding."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.predictions import verdict
from wcst.auditing.predictions.edit_wording import EDIT_COLUMNS, edit_findings
from wcst.auditing.predictions.groups import PAIR_COLUMNS
from wcst.auditing.predictions.result import Audit, Findings
from wcst.auditing.predictions.wording import findings
from wcst.csvfile import read_csv
from wcst.files import check_format, read_json

FORMAT = 2
"""Of tables/audit.json and the tables beside it. Format 1 has no status, no scores and no findings."""


@dataclass(frozen=True)
class Section:
    finding: str | None
    summary: dict[str, Any]
    cues: pd.DataFrame
    groups: pd.DataFrame

    @property
    def pairs(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["pairs"], columns=PAIR_COLUMNS)

    @property
    def edits(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary.get("edits", []), columns=EDIT_COLUMNS)

    @property
    def rates(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["rates"])


def summary_of(found: Audit | Findings) -> dict[str, Any]:
    """`to_dict`, with the sentences that follow the headline as `findings`."""
    if isinstance(found, Audit):
        of_edits = [] if found.edits is None else edit_findings(found.edits)
        return found.to_dict() | {"findings": findings(found), "edit_findings": of_edits}
    return found.to_dict() | {"labels": {str(name): summary_of(each) for name, each in found.labels.items()}}


def stored(found: Audit | Findings) -> tuple[dict[str, Any], dict[str, pd.DataFrame]]:
    """The summary and the tables of a model that was run, as they are written to a folder of results."""
    audits = {None: found} if isinstance(found, Audit) else found.labels
    examined = {name: each.examined for name, each in audits.items() if each.examined}
    first = next(iter(examined.values()))
    summary = {"format": FORMAT} | summary_of(found) | {"model": first.model, "pictures": first.pictures}
    return summary, joined({name: each.tables for name, each in examined.items()}) | {
        "skipped": first.skipped
    }


def with_opportunity(audit: Audit) -> pd.DataFrame:
    """Each cue's verdict beside its `opportunity`: Balance's adjusted score on the training rows."""
    from wcst.balance import balance

    table = audit.cues.assign(opportunity=np.nan)
    if audit.trained.any() and len(table):
        levels = {name: cue.codes[audit.trained] for name, cue in audit.levels.items()}
        scores = balance(levels, audit.labels.codes[audit.trained], kinds=dict.fromkeys(levels, "discrete"))
        table["opportunity"] = scores.set_index("factor")["adjusted"]
    return table


def sections_of(found: Audit | Findings, opportunity: bool = False) -> list[Section]:
    audits: dict[Any, Audit] = {None: found} if isinstance(found, Audit) else found.labels
    return [
        Section(name, summary_of(each), with_opportunity(each) if opportunity else each.cues, each.groups)
        for name, each in audits.items()
    ]


def read_sections(tables: Path) -> tuple[dict[str, Any], list[Section]]:
    """The summary and the sections in a folder of results' `tables`."""
    summary = read_json(tables / "audit.json")
    check_format(tables / "audit.json", summary["format"], FORMAT)
    cues, groups = read_csv(tables / "cues.csv"), read_csv(tables / "groups.csv")
    cues = cues.set_index("cue").reindex(
        columns=list(dict.fromkeys([*cues.columns[1:], *verdict.COLUMNS, "follows"]))
    )
    sections = [
        Section(name, own, of_finding(cues, name), of_finding(groups, name))
        for name, own in summary.get("labels", {None: summary}).items()
    ]
    return summary, sections


def joined(tables: Mapping[Any, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    """Each finding's tables, joined by their names. With several findings, each row names its `finding`."""
    first, *others = tables.values()
    if not others:
        return dict(first)
    return {
        name: pd.concat([own[name].assign(finding=each) for each, own in tables.items()], ignore_index=True)
        for name in first
    }


def of_finding(table: pd.DataFrame, finding: str | None) -> pd.DataFrame:
    return table if finding is None else table[table["finding"] == finding]
