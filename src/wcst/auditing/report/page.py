"""The report of an audit: one HTML file that holds its figures and tables."""

import importlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wcst.auditing.edits.table import DEGRADATIONS, is_pooled, takes_donor
from wcst.auditing.predictions.coding import few
from wcst.auditing.predictions.groups import THIN
from wcst.auditing.predictions.pull import CLEAR
from wcst.auditing.predictions.result import Result, Results, by_finding
from wcst.auditing.report.display import (
    cue_lines,
    edit_lines,
    group_lines,
    part_lines,
    rate_lines,
    remedy_lines,
    scope,
    worst_groups,
)
from wcst.auditing.report.edit_wording import what_to_collect
from wcst.auditing.report.figures import FIGURES
from wcst.auditing.report.sections import Section, Tables, sections_of, stored
from wcst.auditing.report.wording import REMEDY_TITLES, remedy_sentences, skipped_share
from wcst.auditing.settings import FLIPS_THAT_COUNT, Thresholds
from wcst.csvfile import write_csv
from wcst.figures.page import download, fill, picture
from wcst.figures.style import Style
from wcst.figures.titles import listed
from wcst.files import atomic, digest

_TEMPLATE = Path(__file__).with_name("page.html")
_DOWNLOADS = (
    *("predictions", "suspect_labels", "cues", "groups", "edits", "factors", "slices", "slices_summary"),
    *("parts", "copies", "skipped", "remedies", "edits_after"),
)
_NAMING_PICTURES = ("predictions", "suspect_labels", "slices", "copies", "skipped")
_STYLE = Style(width=7.0, font_size=8.0, dpi=200, titles={}, cues={}, kinds={})
_MOST_ROWS = 16
_FIRST_NAMED = 5


def draw(name: str, style: Style, tables: Tables, thresholds: Thresholds) -> Figure:
    plan = FIGURES[name]
    options = {"band": [thresholds.shortcut, thresholds.clear]} if name == "pulls" else plan.options or {}
    module = importlib.import_module(f"wcst.auditing.report.figures.{plan.module}")
    return module.draw(style, **{table: tables[table] for table in plan.tables}, **options)


def write_report(
    found: Result | Results,
    path: Path,
    name: str,
    show_pictures: bool = False,
    origin: str = "From a table of predictions.",
) -> Path:
    """A page that has no folder of results beside it."""
    summary, tables = stored(found)
    thresholds = next(iter(by_finding(found).values())).thresholds
    with tempfile.TemporaryDirectory() as folder, _STYLE.applied():
        files = {f"{stem}.csv": Path(folder, f"{stem}.csv") for stem in _DOWNLOADS if stem in tables}
        for file in files.values():
            write_csv(file, tables[file.stem])
        for stem in _shown_figures(tables, show_pictures):
            files[f"{stem}.png"] = Path(folder, f"{stem}.png")
            figure = draw(stem, _STYLE, tables, thresholds)
            _STYLE.save(figure, [files[f"{stem}.png"]], digest([origin, summary["headline"]]))
        context = context_of(name, summary, tables, thresholds, files, show_pictures)
    downloads = {file: link for file, link in context["downloads"].items() if link.startswith("data:")}
    loading = "found.mended" if found.mending and found.mending.mended else None
    write_page(path, context | {"origin": origin, "downloads": downloads, "weights": loading})
    return path


def context_in_a_study(
    context: dict[str, Any], model: str, provenance: str, mended: Path | None
) -> dict[str, Any]:
    """It is passed around, and a file's name can tell as much as its picture. So it only links to those."""
    loading = mended and f'safetensors.torch.load_file("{mended.as_posix()}")'
    context = context | {"model": model, "provenance": provenance, "weights": loading}
    if not context["show_pictures"]:
        naming = (f"{stem}.csv" for stem in _NAMING_PICTURES)
        context["downloads"] |= {file: f"tables/{file}" for file in naming if file in context["downloads"]}
        context["slices"] = [row | {"first": []} for row in context["slices"]]
    return context


def write_page(path: Path, context: dict[str, Any]) -> None:
    page = fill(_TEMPLATE, context)
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def context_of(
    name: str,
    summary: dict[str, Any],
    tables: Tables,
    thresholds: Thresholds,
    files: Mapping[str, Path],
    show_pictures: bool,
) -> dict[str, Any]:
    """What fills the page. `files` are its figures and tables, by their names."""
    offered = (f"{stem}.csv" for stem in _DOWNLOADS if len(tables.get(stem, ())) > (stem == "remedies"))
    return {
        "name": name,
        "summary": summary,
        "sections": [_section(section) for section in sections_of(summary, tables)],
        "thresholds": thresholds,
        "thin": THIN,
        "show_pictures": show_pictures,
        "figures": {stem: picture(files[f"{stem}.png"]) for stem in _shown_figures(tables, show_pictures)},
        "downloads": {file: download(files[file]) for file in offered},
        **(_model_context(summary, tables) if "model" in summary else {}),
        **(_remedy_context(tables) if "remedies" in tables and len(tables["remedies"]) > 1 else {}),
    }


def _shown_figures(tables: Tables, show_pictures: bool) -> list[str]:
    """Those that have something to show. The map lies over an image if images may be shown."""
    galleries = set(tables["gallery_thumbnails"]["figure"]) if "gallery_thumbnails" in tables else set()
    shown = [
        name
        for name, plan in FIGURES.items()
        if (name in galleries if "gallery_thumbnails" in plan.tables else len(tables.get(plan.tables[0], ())))
        and (show_pictures or not plan.shows_pictures)
    ]
    needless = {
        "edits": "edit_map" in shown,
        "remedies": "remedies" in shown and tables["remedies"]["accuracy"].count() < 2,
    }
    return [name for name in shown if not needless.get(name)]


def _model_context(summary: dict[str, Any], tables: Tables) -> dict[str, Any]:
    """What the report has if the model was run on pictures."""
    sources = tables["slices"].groupby("slice")["source"]
    edits = tables["edits"].to_dict("records")
    return {
        "model": "The model",
        "classes": few(summary["model"]["classes"], 12),
        "warnings": skipped_share(tables["skipped"]["reason"].value_counts().to_dict(), summary["pictures"]),
        "an_edit_counts": bool(tables["edits"]["counts"].any()),
        "flips_that_count": FLIPS_THAT_COUNT,
        "has_donors": any(map(takes_donor, edits)),
        "has_paired": any(pd.notna(row["source"]) for row in edits),
        "has_pooled": any(map(is_pooled, edits)),
        "has_degradations": any(row["edit"] in DEGRADATIONS for row in edits),
        "has_subject": any(row["edit"] == "background" for row in edits),
        "has_spots": any(row["edit"] == "spot" and row["counts"] for row in edits),
        "slices": [
            row | {"first": sources.get_group(row["slice"]).head(_FIRST_NAMED).tolist()}
            for row in tables["slices_summary"].head(_MOST_ROWS).fillna("").to_dict("records")
        ],
    }


def _remedy_context(tables: Tables) -> dict[str, Any]:
    table = tables["remedies"]
    return {
        "remedy": " ".join(remedy_sentences(table, tables["edits"], tables["edits_after"])),
        "remedies": remedy_lines(table),
        "edits_after": edit_lines(tables["edits_after"]),
        "test_rows": int(table["test_rows"].iloc[0]),
        "not_tried": [
            f"Not tried: {listed([REMEDY_TITLES[name] for name in names], most=len(names))}, since {reason}."
            for reason, names in table.groupby("not_tried")["remedy"]
        ],
    }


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
        "edits": edit_lines(section.edits),
        "parts": part_lines(section.parts),
        "groups": worst_groups(groups, section.pairs, _MOST_ROWS),
        "all_groups": len(groups),
        "rates": rate_lines(section.rates, cues) if len(section.rates) else None,
        "wanted": _wanted(groups[groups["cue"].isin(cues.index[cues["verdict"] != CLEAR])]),
        "collect": what_to_collect(section.edits),
    }


def _wanted(groups: pd.DataFrame) -> pd.DataFrame:
    titles = {
        "training_rows": "training images",
        "training_wanted": "more wanted",
        "rows": "held-out images",
        "held_out_wanted": "more wanted there",
    }
    counts = groups[[name for name in titles if name in groups]].dropna(axis=1).astype(int)
    wanting = counts.filter(like="wanted").sum(axis=1).sort_values(ascending=False, kind="stable")
    shown = wanting[wanting > 0].head(_MOST_ROWS).index
    numbers = counts.loc[shown].map("{:,}".format).rename(columns=titles).reset_index(drop=True)
    return group_lines(groups.loc[shown])[["class", "with"]].join(numbers)
