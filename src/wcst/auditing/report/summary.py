"""A result as the plain values that `wcst audit --json` prints."""

from typing import Any

import pandas as pd

from wcst.auditing.edits.table import box_of
from wcst.auditing.predictions.result import Result, Results, by_finding, plain
from wcst.auditing.report.checks import checks_of
from wcst.auditing.report.edit_wording import edit_findings
from wcst.auditing.report.wording import findings, findings_headline, headline

_SHOWN = ["verdict", "pull", "low", "high", "level", "toward", "rows_wanted", "by", "follows", "gives_label"]
_CLASS_PULL = {"class_pull": "pull", "class_low": "low", "class_level": "level", "class_true": "class"}
_CLASS_PULL |= {f"class_{key}": key for key in ("toward", "here", "elsewhere")}
_SHIFT = {"shift": "shift"} | {f"shift_{key}": key for key in ("low", "high", "level", "toward")}


def as_dict(found: Result | Results) -> dict[str, Any]:
    edits = _of_images(found)
    if isinstance(found, Results):
        return {
            "status": found.status,
            "rows": max(each.rows for each in found.labels.values()),
            "headline": findings_headline(found),
            "labels": {str(name): as_dict(each) for name, each in found.labels.items()},
            "notes": found.notes,
            **edits,
        }
    scope: dict[str, Any] = {"status": found.status, "rows": found.rows, "accuracy": found.accuracy}
    if found.auc is not None:
        scope["auc"] = found.auc
    if len(found.labels.names) == 2:
        scope["positive"] = found.labels.names[1]
    return {
        **scope,
        **edits,
        "headline": headline(found),
        "worst_group": found.worst_group,
        "cues": {str(name): _cue(row) for name, row in found.cues.iterrows()},
        "held_fixed": _records(found.held_fixed),
        "pairs": _records(found.pairs),
        "rates": _records(found.rates),
        "notes": found.notes,
    }


def _of_images(found: Result | Results) -> dict[str, Any]:
    """What there is only if the model was run."""
    if found.edits is None:
        return {}
    said: dict[str, Any] = {"edits": [record | {"box": box_of(record)} for record in _records(found.edits)]}
    copies = next(iter(by_finding(found).values())).copies
    said["copies"] = {"checked": copies.checked if copies else 0, "found": copies.found if copies else 0}
    if found.parts is not None:
        said["parts"] = _records(found.parts)
    if isinstance(found, Result):
        said["checks"] = [check._asdict() for check in checks_of(found)]
    return said


def summary_of(found: Result | Results) -> dict[str, Any]:
    """The same, with the sentences that follow the headline as `findings`."""
    if isinstance(found, Results):
        return as_dict(found) | {
            "labels": {str(name): summary_of(each) for name, each in found.labels.items()}
        }
    of_edits = [] if found.edits is None else edit_findings(found.edits)
    return as_dict(found) | {"findings": findings(found), "edit_findings": of_edits}


def _cue(row: pd.Series) -> dict[str, Any]:
    found = plain(row[_SHOWN])
    for name, keys in (("class_pull", _CLASS_PULL), ("shift", _SHIFT)):
        found[name] = None if pd.isna(row[name]) else plain(row[list(keys)].rename(keys))
    return found


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
