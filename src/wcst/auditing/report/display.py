"""An audit's tables as text, for the terminal and the report."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from wcst.auditing.edits.table import brittle, edit_of, is_pooled, undecided
from wcst.auditing.predictions.coding import rows_of
from wcst.auditing.predictions.pull import CLEAR
from wcst.auditing.report.wording import REMEDY_TITLES, group_levels
from wcst.figures.titles import percent

_MOST_RATES, _MOST_PARTS = 12, 8


def span(low: float, high: float, form: str = ".0%") -> str:
    return "" if pd.isna(low) else f"{low:{form}} to {high:{form}}"


def scope(summary: Mapping[str, Any]) -> str:
    auc = f", AUC {summary['auc']:.3f}" if "auc" in summary else ""
    return f"{summary['rows']:,} held-out rows, {summary['accuracy']:.1%} right{auc}"


def cue_lines(cues: pd.DataFrame) -> pd.DataFrame:
    """The class pull has a column only if one counts, and the shift only if there are scores."""
    rows = []
    for name, cue in cues.iterrows():
        row = {
            "cue": name,
            "verdict": cue["verdict"] if pd.isna(cue["follows"]) else f"follows {cue['follows']}",
        }
        if pd.notna(cue["pull"]):
            row["pull"], row["95% interval"] = f"{cue['pull']:.2f}", span(cue["low"], cue["high"], ".2f")
            row["level → class"] = f"{cue['level']} → {cue['toward']}"
        if pd.notna(cue["class_pull"]):
            row["class pull"] = f"{cue['class_pull']:.2f}"
        if pd.notna(cue["shift"]):
            row["shift"] = f"{cue['shift']:.2f} ({span(cue['shift_low'], cue['shift_high'], '.2f')})"
        rows.append(row)
    columns = ["cue", "verdict", "pull", "95% interval", "level → class"]
    columns += [name for name in ("class pull", "shift") if any(name in row for row in rows)]
    return pd.DataFrame(rows, columns=columns, dtype=object).fillna("")


def group_lines(groups: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            row["class"],
            group_levels(row),
            f"{row['rows']:,}",
            percent(row["accuracy"]) if row["rows"] else "empty",
            span(row["low"], row["high"]),
        )
        for row in groups.to_dict("records")
    ]
    lines = pd.DataFrame(rows, columns=["class", "with", "rows", "right", "95% interval"])
    return lines if lines.empty or lines["with"].any() else lines.drop(columns="with")


def worst_groups(groups: pd.DataFrame, pairs: pd.DataFrame, most: int) -> pd.DataFrame:
    """Those that fail come first, so that no group of two rows takes their place."""
    both = pd.concat([pairs.assign(fails=True), groups], ignore_index=True) if len(pairs) else groups
    return group_lines(
        both.sort_values(["fails", "accuracy"], ascending=[False, True], kind="stable").head(most)
    )


def rate_lines(rates: pd.DataFrame, cues: pd.DataFrame) -> pd.DataFrame:
    """For the cues that are not clear or, if all are, for the first ones."""
    doubted = rates[rates["cue"].isin(cues.index[cues["verdict"] != CLEAR])]
    shown = (doubted if len(doubted) else rates).head(_MOST_RATES)
    lines = pd.DataFrame({"with": [group_levels(row) or "all rows" for row in shown.to_dict("records")]})
    lines["rows"] = [f"{rows:,}" for rows in shown["rows"]]
    for name in ("sensitivity", "specificity", "precision"):
        lines[name] = ["" if pd.isna(share) else percent(share) for share in shown[name]]
    return lines


def edit_lines(edits: pd.DataFrame) -> pd.DataFrame:
    verdicts = dict.fromkeys(brittle(edits).index, "no, only brittle") | dict.fromkeys(
        undecided(edits).index, "undecided"
    )
    rows = []
    for place, edit in edits.iterrows():
        source = "all" if is_pooled(edit) else "other" if pd.isna(edit["source"]) else edit["source"]
        rows.append(
            {
                "edit": edit["edit"],
                "counts": "yes" if edit["counts"] else verdicts.get(place, "no"),
                "flip rate": f"{edit['flips']:z.2f}",
                "95% interval": span(edit["low"], edit["high"], "z.2f"),
                "class → class": f"{source} → {edit['toward']}",
                "accuracy lost": "" if pd.isna(edit["accuracy_lost"]) else f"{edit['accuracy_lost']:z.0%}",
                "region": edit_of(edit).region,
            }
        )
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def part_lines(parts: pd.DataFrame) -> pd.DataFrame:
    """The strongest, and all that are unwanted."""
    rows = [
        {
            "part": f"{row.part} (unwanted)" if row.unwanted else str(row.part),
            "toward": row.toward,
            "flip rate": f"{row.flips:z.2f}",
            "95% interval": span(row.low, row.high, "z.2f"),
            "area": f"{row.area:.0%}",
            "in that class": f"{row.in_toward:.0%}",
            "in the others": f"{row.in_others:.0%}",
        }
        for place, row in enumerate(parts.itertuples())
        if place < _MOST_PARTS or row.unwanted
    ]
    return pd.DataFrame(rows)


def remedy_lines(remedies: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            REMEDY_TITLES[row.remedy] + (" (chosen)" if row.chosen else ""),
            f"{row.accuracy:.0%}",
            f"{row.worst_group:.0%}",
            span(row.low, row.high),
            f"{row.group} ({rows_of(int(row.group_rows))})",
        )
        for row in remedies.dropna(subset="accuracy").itertuples()
    ]
    return pd.DataFrame(rows, columns=["mitigation", "accuracy", "worst group", "95% interval", "which is"])
