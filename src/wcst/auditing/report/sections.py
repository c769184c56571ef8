"""An audit as it is stored and shown: a summary, and a section for the classes or for each finding."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wcst.auditing.edits.table import EDIT_COLUMNS
from wcst.auditing.predictions import verdict
from wcst.auditing.predictions.groups import PAIR_COLUMNS
from wcst.auditing.predictions.result import Result, Results, by_finding
from wcst.auditing.report.summary import summary_of
from wcst.csvfile import read_csv
from wcst.files import check_format, read_json

FORMAT = 3
"""Of tables/audit.json and the tables beside it. docs/formats.md says what the earlier ones lack."""
Tables = dict[str, pd.DataFrame]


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
    def parts(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary.get("parts", []))

    @property
    def rates(self) -> pd.DataFrame:
        return pd.DataFrame(self.summary["rates"])


def stored(found: Result | Results, opportunity: bool = True) -> tuple[dict[str, Any], Tables]:
    """A result's summary and its tables. With several findings, each row names its `finding`."""
    summary, by_name = {"format": FORMAT} | summary_of(found), defaultdict(list)
    for finding, each in by_finding(found).items():
        cues = _with_opportunity(each) if opportunity else each.cues
        tables = {"cues": cues.reset_index(), "groups": each.groups}
        for name, table in (tables | (each.examined.tables if each.examined else {})).items():
            by_name[name].append(table if finding is None else table.assign(finding=finding))
    tables = {name: pd.concat(parts, ignore_index=True) for name, parts in by_name.items()}
    if examined := next(iter(by_finding(found).values())).examined:
        summary |= {"model": examined.model, "pictures": examined.pictures}
        tables |= {"skipped": examined.skipped, "copies": examined.copy_pairs}
    if found.mending:
        tables |= {"remedies": found.mending.remedies, "edits_after": found.mending.edits_after}
    return summary, tables


def _with_opportunity(audit: Result) -> pd.DataFrame:
    """Each cue's verdict beside its `opportunity`: Balance's adjusted score on the training rows."""
    from wcst.balance import balance

    table = audit.cues.assign(opportunity=np.nan)
    if audit.trained.any() and len(table):
        levels = {name: cue.codes[audit.trained] for name, cue in audit.levels.items()}
        scores = balance(levels, audit.labels.codes[audit.trained], kinds=dict.fromkeys(levels, "discrete"))
        table["opportunity"] = scores.set_index("factor")["adjusted"]
    return table


def read_stored(folder: Path, *more: str) -> tuple[dict[str, Any], Tables]:
    """The summary in a folder of results, its cues and groups, and `more` of its tables."""
    summary = read_json(folder / "tables/audit.json")
    check_format(folder / "tables/audit.json", summary["format"], FORMAT)
    return summary, {name: read_csv(folder / f"tables/{name}.csv") for name in ("cues", "groups", *more)}


def sections_of(summary: dict[str, Any], tables: Tables) -> list[Section]:
    cues = tables["cues"].set_index("cue")
    cues = cues.reindex(columns=list(dict.fromkeys([*cues.columns, *verdict.COLUMNS, "follows"])))
    return [
        Section(name, own, of_finding(cues, name), of_finding(tables["groups"], name))
        for name, own in summary.get("labels", {None: summary}).items()
    ]


def of_finding(table: pd.DataFrame, finding: str | None) -> pd.DataFrame:
    return table if finding is None else table[table["finding"].astype(str) == finding]
