"""The report of an audit: one HTML file that holds its figures and tables."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wcst.auditing.figures import edit_pairs, edits, pulls, slices
from wcst.auditing.predictions.coding import few
from wcst.auditing.predictions.display import (
    cue_lines,
    edit_lines,
    group_lines,
    rate_lines,
    remedy_lines,
    scope,
    worst_groups,
)
from wcst.auditing.predictions.edit_wording import counting, follows, what_to_collect
from wcst.auditing.predictions.groups import THIN
from wcst.auditing.predictions.pull import CLEAR
from wcst.auditing.predictions.result import Audit, Findings
from wcst.auditing.predictions.sections import Section, joined, read_sections, sections_of, stored
from wcst.auditing.predictions.wording import remedy_sentences, skipped_share
from wcst.auditing.settings import FLIPS_THAT_COUNT, REMEDY_TITLES, Thresholds
from wcst.csvfile import read_csv, write_csv
from wcst.figures.page import download, fill, picture
from wcst.figures.style import Style
from wcst.files import atomic, digest, sha256

_TEMPLATE = Path(__file__).with_name("report.html")
_OF_PREDICTIONS = ("predictions", "suspect_labels", "cues", "groups")
_OF_PICTURES = ("edits", "factors", "slices", "slices_summary", "skipped")
_OF_REMEDIES = ("remedies", "edits_after")
_SHOWING_PICTURES = ("slices", "edit_pairs")
_NAMING_PICTURES = ("predictions", "suspect_labels", "slices", "skipped")
_STYLE = Style(width=7.0, font_size=8.0, dpi=200, titles={}, cues={}, kinds={})
_MOST_ROWS = 16
_FIRST_NAMED = 5
_TIED_TO_THE_LABEL = 0.02


def render_audit(
    results: list[Path],
    name: str,
    model: str,
    thresholds: Thresholds,
    faces: bool,
    provenance: str,
    mended: Path | None,
) -> str:
    """For a study's audit. `results` are its tables and figures, and `mended` any mended weights."""
    paths = {path.name: path for path in results}
    summary, sections = read_sections(paths["audit.json"].parent)
    tables = {stem: read_csv(paths[f"{stem}.csv"]) for stem in (*_OF_PICTURES, *_OF_REMEDIES)}
    figures = ["pulls", "edits", "remedies", *(_SHOWING_PICTURES if faces else ())]
    downloads = (f"{stem}.csv" for stem in (*_OF_PREDICTIONS, *_OF_PICTURES, *_OF_REMEDIES))
    context: dict[str, Any] = {
        **_context(name, summary, sections, thresholds),
        **_model_context(model, summary, tables),
        **_remedy_context(tables, mended),
        "provenance": provenance,
        "figures": {stem: picture(paths[f"{stem}.png"]) for stem in figures},
        "downloads": {file: download(paths[file]) for file in downloads},
    }
    if not faces:  # A report is passed around, and a file's name can tell as much as its picture.
        context["downloads"] |= {f"{stem}.csv": f"tables/{stem}.csv" for stem in _NAMING_PICTURES}
        context["slices"] = [row | {"first": []} for row in context["slices"]]
    return fill(_TEMPLATE, context)


def render_predictions(found: Audit | Findings, table: Path, predictions: Sequence[str]) -> str:
    """For a file of predictions. The page holds none of the table's rows."""
    origin = f"From {few(predictions)} in {table.name}, whose sha256 is {sha256(table)}."
    return _render_from_memory(found, table.name, show_pictures=False, origin=origin)


def write_report(found: Audit | Findings, path: Path, show_pictures: bool) -> Path:
    """For a notebook's audit, of a model or of predictions."""
    page = _render_from_memory(found, path.stem, show_pictures, origin="From a table of predictions.")
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return path


def _render_from_memory(found: Audit | Findings, name: str, show_pictures: bool, origin: str) -> str:
    audit = found if isinstance(found, Audit) else found.labels[found.worst]
    sections = sections_of(found, opportunity=True)
    context = _context(name, found.to_dict(), sections, audit.thresholds) | {"origin": origin}
    tables = joined(
        {each.finding: {"cues": each.cues.reset_index(), "groups": each.groups} for each in sections}
    )
    if audit.examined:
        summary, tables = stored(found)
        context |= {"summary": summary, **_model_context("The model", summary, tables)}
    with _STYLE.applied():
        band = [audit.thresholds.shortcut, audit.thresholds.clear]
        figures = {"pulls": pulls.draw(_STYLE, tables["cues"], band)}
        if audit.examined:
            figures["edits"] = edits.draw(_STYLE, tables["edits"], tables["edit_map"])
        if audit.examined and show_pictures:
            figures["slices"] = slices.draw(_STYLE, tables["thumbnails"])
            figures["edit_pairs"] = edit_pairs.draw(_STYLE, tables["edit_thumbnails"])
        context |= _embedded(figures, tables, key=digest([origin, found.headline]))
    return fill(_TEMPLATE, context)


def _embedded(figures: Mapping[str, Figure], tables: Mapping[str, pd.DataFrame], key: str) -> dict[str, Any]:
    """The `figures` and `downloads` of a page that has no folder beside it to link to."""
    shown, downloads = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for stem, figure in figures.items():
            path = Path(folder, f"{stem}.png")
            _STYLE.save(figure, [path], key)
            shown[stem] = picture(path)
        for stem in (*_OF_PREDICTIONS, *_OF_PICTURES):
            if stem in tables:
                path = Path(folder, f"{stem}.csv")
                write_csv(path, tables[stem])
                downloads[path.name] = download(path)
    return {
        "figures": shown,
        "downloads": {file: link for file, link in downloads.items() if link.startswith("data:")},
    }


def _context(
    name: str, summary: dict[str, Any], sections: list[Section], thresholds: Thresholds
) -> dict[str, Any]:
    """What every report has."""
    shown = [_section(section) for section in sections]
    return {"name": name, "summary": summary, "sections": shown, "thresholds": thresholds, "thin": THIN}


def _model_context(model: str, summary: dict[str, Any], tables: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    """What the report has if the model was run on pictures."""
    sources = tables["slices"].groupby("slice")["source"]
    factors = tables["factors"]
    tied = factors[factors["stands_out"].astype(bool) & (factors["adjusted"] >= _TIED_TO_THE_LABEL)]
    return {
        "model": model,
        "classes": few(summary["model"]["classes"], 12),
        "warnings": skipped_share(tables["skipped"]["reason"].value_counts().to_dict(), summary["pictures"]),
        "an_edit_counts": bool(tables["edits"]["counts"].any()),
        "flips_that_count": FLIPS_THAT_COUNT,
        "factors": tied.head(_MOST_ROWS).to_dict("records"),
        "slices": [
            row | {"first": sources.get_group(row["slice"]).head(_FIRST_NAMED).tolist()}
            for row in tables["slices_summary"].head(_MOST_ROWS).fillna("").to_dict("records")
        ],
    }


def _remedy_context(tables: Mapping[str, pd.DataFrame], mended: Path | None) -> dict[str, Any]:
    remedies = tables["remedies"]
    return {
        "remedy": " ".join(remedy_sentences(remedies, tables["edits"], tables["edits_after"])),
        "remedies": remedy_lines(remedies),
        "edits_after": edit_lines(tables["edits_after"]),
        "weights": mended.as_posix() if mended else None,
        "test_rows": int(remedies["test_rows"].iloc[0]),
        "not_tried": [
            f"Not tried: {REMEDY_TITLES[row.remedy]}, since {row.not_tried}."
            for row in remedies.dropna(subset="not_tried").itertuples()
        ],
    }


def _section(section: Section) -> dict[str, Any]:
    cues, groups = section.cues, section.groups
    lines = cue_lines(cues)
    if cues["opportunity"].notna().any():
        lines.insert(1, "opportunity", [f"{value:.2f}" for value in cues["opportunity"].clip(0)])
    leading = counting(section.edits).head(1).to_dict("records")
    return {
        "finding": section.finding,
        "summary": section.summary,
        "scope": scope(section.summary),
        "cues": lines,
        "edits": edit_lines(section.edits),
        "follows": follows(leading[0]) if leading else None,
        "groups": worst_groups(groups, section.pairs, _MOST_ROWS),
        "all_groups": len(groups),
        "rates": rate_lines(section.rates, cues) if len(section.rates) else None,
        "wanted": _wanted(groups[groups["cue"].isin(cues.index[cues["verdict"] != CLEAR])]),
        "collect": what_to_collect(section.edits),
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
