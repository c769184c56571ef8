"""The report of a trained model's audit: one HTML file that holds its figures and tables."""

from pathlib import Path

import pandas as pd

from wcst.auditing.coding import few
from wcst.auditing.groups import THIN
from wcst.auditing.pull import CLEAR
from wcst.auditing.settings import REMEDY_TITLES, Thresholds
from wcst.auditing.wording import cue_lines, group_lines, remedy_lines, remedy_sentence, skipped_share
from wcst.csvfile import read_csv
from wcst.files import read_json
from wcst.provenance import why
from wcst.provenance.chain import chain, locate
from wcst.report.embed import download, fill, picture

_TABLES = ("cues", "groups", "slices", "slices_summary", "remedies", "skipped")
_MOST_ROWS = 16
_FIRST_NAMED = 5


def render_audit(results: list[Path], name: str, model: str, thresholds: Thresholds, faces: bool) -> str:
    """`results` are the audit's tables, its figures and the mended weights."""
    paths, root = {path.name: path for path in results}, locate(results[0]).root
    files = {stem: paths[f"{stem}.csv"] for stem in ("predictions", "suspect_labels", *_TABLES)}
    tables, summary = {stem: read_csv(files[stem]) for stem in _TABLES}, read_json(paths["audit.json"])
    records = chain(root, ["tables/remedies.csv"])
    figures = {stem: paths[f"{stem}.png"] for stem in ("pulls", "remedies", *["slices"] * faces)}
    cues, groups, remedies = tables["cues"].set_index("cue"), tables["groups"], tables["remedies"]
    members = tables["slices"].groupby("slice")["source"]
    lines = cue_lines(cues)
    lines.insert(
        1, "opportunity", [f"{value:.2f}" if pd.notna(value) else "" for value in cues["opportunity"].clip(0)]
    )
    context = {
        "name": name,
        "model": model,
        "weights": paths["mended.safetensors"].as_posix(),
        "provenance": why.as_text(records["tables/remedies.csv"] or {}, records),
        "summary": summary,
        "classes": few(summary["model"]["classes"], 12),
        "warnings": skipped_share(tables["skipped"]["reason"].value_counts().to_dict(), summary["pictures"]),
        "thresholds": thresholds,
        "figures": {name: picture(path) for name, path in figures.items()},
        "cues": lines,
        "groups": group_lines(groups.sort_values("accuracy", kind="stable").head(_MOST_ROWS)),
        "more_groups": max(len(groups) - _MOST_ROWS, 0),
        "slices": [
            row | {"first": members.get_group(row["slice"]).head(_FIRST_NAMED).tolist()}
            for row in tables["slices_summary"].head(_MOST_ROWS).fillna("").to_dict("records")
        ],
        "remedy": remedy_sentence(remedies),
        "remedies": remedy_lines(remedies),
        "mended": not remedies["chosen"].iloc[0],
        "test_rows": int(remedies["test_rows"].iloc[0]),
        "not_tried": [
            f"Not tried: {REMEDY_TITLES[row.remedy]}, since {row.not_tried}."
            for row in remedies.dropna(subset="not_tried").itertuples()
        ],
        "wanted": _wanted(groups[groups["cue"].isin(cues.index[cues["verdict"] != CLEAR])]),
        "thin": THIN,
        "downloads": {path.name: download(path) for path in files.values()},
    }
    return fill("audit.html", context)


def _wanted(groups: pd.DataFrame) -> pd.DataFrame:
    titles = {
        "training_rows": "training pictures",
        "training_wanted": "more wanted",
        "rows": "held-out pictures",
        "held_out_wanted": "more wanted there",
    }
    counts = groups[[name for name in titles if name in groups]]
    wanting = counts.filter(like="wanted").sum(axis=1).sort_values(ascending=False, kind="stable")
    shown = wanting[wanting > 0].head(_MOST_ROWS).index
    numbers = counts.loc[shown].map("{:,}".format).rename(columns=titles).reset_index(drop=True)
    return group_lines(groups.loc[shown])[["class", "with"]].join(numbers)
