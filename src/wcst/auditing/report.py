"""The report of an audit: one HTML file that holds its figures and tables."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.auditing.figures import pulls
from wcst.auditing.predictions.coding import few
from wcst.auditing.predictions.display import (
    cue_lines,
    group_lines,
    rate_lines,
    remedy_lines,
    scope,
    worst_groups,
)
from wcst.auditing.predictions.groups import THIN
from wcst.auditing.predictions.pull import CLEAR
from wcst.auditing.predictions.result import Audit, Findings
from wcst.auditing.predictions.sections import Section, read_sections, sections_of
from wcst.auditing.predictions.wording import remedy_sentence, skipped_share
from wcst.auditing.settings import REMEDY_TITLES, Thresholds
from wcst.csvfile import read_csv, write_csv
from wcst.figures.page import download, fill, picture
from wcst.figures.style import Style
from wcst.files import sha256

_TABLES = (
    "predictions",
    "suspect_labels",
    "cues",
    "groups",
    "slices",
    "slices_summary",
    "remedies",
    "skipped",
)
_MOST_ROWS = 16
_FIRST_NAMED = 5


def render_audit(
    results: list[Path], name: str, model: str, thresholds: Thresholds, faces: bool, provenance: str
) -> str:
    """For a model that was run. `results` are the audit's tables, its figures and the mended weights."""
    paths = {path.name: path for path in results}
    summary, sections = read_sections(paths["audit.json"].parent)
    members, slices, remedies, skipped = (read_csv(paths[f"{stem}.csv"]) for stem in _TABLES[4:])
    sources = members.groupby("slice")["source"]
    figures = ["pulls", "remedies", "slices"] if faces else ["pulls", "remedies"]
    context = _context(name, summary, sections, thresholds) | {
        "model": model,
        "weights": paths["mended.safetensors"].as_posix(),
        "provenance": provenance,
        "classes": few(summary["model"]["classes"], 12),
        "warnings": skipped_share(skipped["reason"].value_counts().to_dict(), summary["pictures"]),
        "figures": {stem: picture(paths[f"{stem}.png"]) for stem in figures},
        "slices": [
            row | {"first": sources.get_group(row["slice"]).head(_FIRST_NAMED).tolist()}
            for row in slices.head(_MOST_ROWS).fillna("").to_dict("records")
        ],
        "remedy": remedy_sentence(remedies),
        "remedies": remedy_lines(remedies),
        "mended": not remedies["chosen"].iloc[0],
        "test_rows": int(remedies["test_rows"].iloc[0]),
        "not_tried": [
            f"Not tried: {REMEDY_TITLES[row.remedy]}, since {row.not_tried}."
            for row in remedies.dropna(subset="not_tried").itertuples()
        ],
        "downloads": {f"{stem}.csv": download(paths[f"{stem}.csv"]) for stem in _TABLES},
    }
    return fill(Path(__file__).with_name("report.html"), context)


def render_predictions(found: Audit | Findings, table: Path, predictions: Sequence[str]) -> str:
    """For a table of predictions. The page holds none of the table's rows."""
    sections = sections_of(found, opportunity=True)
    thresholds = (found if isinstance(found, Audit) else found.labels[found.worst]).thresholds
    tables = {
        "cues.csv": _joined(sections, [section.cues.reset_index() for section in sections]),
        "groups.csv": _joined(sections, [section.groups for section in sections]),
    }
    style = Style(width=7.0, font_size=8.0, dpi=200, titles={}, cues={}, kinds={})
    with tempfile.TemporaryDirectory() as temporary, style.applied():
        folder, checksum = Path(temporary), sha256(table)
        figure = pulls.draw(style, tables["cues.csv"], [thresholds.shortcut, thresholds.clear])
        style.save(figure, [folder / "pulls.png"], checksum)
        for name, rows in tables.items():
            write_csv(folder / name, rows)
        context = _context(table.name, found.to_dict(), sections, thresholds) | {
            "origin": f"From {few(predictions)} in {table.name}, whose sha256 is {checksum}.",
            "figures": {"pulls": picture(folder / "pulls.png")},
            "downloads": {
                name: link for name in tables if (link := download(folder / name)).startswith("data:")
            },
        }
    return fill(Path(__file__).with_name("report.html"), context)


def _joined(sections: list[Section], tables: list[pd.DataFrame]) -> pd.DataFrame:
    if len(sections) == 1:
        return tables[0]
    named = (table.assign(finding=section.finding) for section, table in zip(sections, tables, strict=True))
    return pd.concat(named, ignore_index=True)


def _context(
    name: str, summary: dict[str, Any], sections: list[Section], thresholds: Thresholds
) -> dict[str, Any]:
    """What both kinds of report have."""
    shown = [_section(section) for section in sections]
    return {"name": name, "summary": summary, "sections": shown, "thresholds": thresholds, "thin": THIN}


def _section(section: Section) -> dict[str, Any]:
    cues, groups = section.cues, section.groups
    lines = cue_lines(cues)
    if cues["opportunity"].notna().any():
        lines.insert(1, "opportunity", [f"{value:.2f}" for value in cues["opportunity"].clip(0)])
    return {
        "finding": section.finding,
        "summary": section.summary,
        "scope": scope(section.summary),
        "cues": lines,
        "groups": worst_groups(groups, section.pairs, _MOST_ROWS),
        "all_groups": len(groups),
        "rates": rate_lines(section.rates, cues) if len(section.rates) else None,
        "wanted": _wanted(groups[groups["cue"].isin(cues.index[cues["verdict"] != CLEAR])]),
    }


def _wanted(groups: pd.DataFrame) -> pd.DataFrame:
    titles = {
        "training_rows": "training pictures",
        "training_wanted": "more wanted",
        "rows": "held-out pictures",
        "held_out_wanted": "more wanted there",
    }
    counts = groups[[name for name in titles if name in groups]].dropna(axis=1).astype(int)
    wanting = counts.filter(like="wanted").sum(axis=1).sort_values(ascending=False, kind="stable")
    shown = wanting[wanting > 0].head(_MOST_ROWS).index
    numbers = counts.loc[shown].map("{:,}".format).rename(columns=titles).reset_index(drop=True)
    return group_lines(groups.loc[shown])[["class", "with"]].join(numbers)
