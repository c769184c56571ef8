"""The audit in words. The headline says nothing of cues that were not examined, and is slow to reassure."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

from wcst.auditing.groups import THIN
from wcst.auditing.pull import CLEAR, SHORTCUT, UNDECIDED
from wcst.auditing.settings import REMEDY_TITLES

if TYPE_CHECKING:
    from wcst.auditing.predictions import Audit


def headline(audit: "Audit", slices: pd.DataFrame | None = None, model: str = "The model") -> str:
    """`slices` has a row for each, with `class`, `rows`, `accuracy` and `high`."""
    names = {verdict: list(rows.index) for verdict, rows in audit.cues.groupby("verdict")}
    overall, line = f"{audit.accuracy:.0%}", audit.accuracy - audit.thresholds.gap
    groups = audit.failing
    if groups.empty and SHORTCUT in names:
        groups = audit.groups[audit.groups["cue"] == audit.shortcuts[0]].sort_values("high", kind="stable")
    failing = groups.head(1).to_dict("records")
    weak = [f"{row['accuracy']:.0%} on {group_name(row)} ({rows_of(row['rows'])})" for row in failing]
    if not weak and slices is not None:
        failing = slices[slices["high"] < line].head(1).to_dict("records")
        weak = [
            f"{row['accuracy']:.0%} on a slice of {row['rows']:,} pictures of {row['class']} that look alike"
            for row in failing
        ]

    if SHORTCUT in names:
        taken = _taken(audit)
        if audit.at_chance:
            return f"{model} is no better than chance ({overall} right), and takes {taken}."
        return f"{model} takes {taken}, and it scores {weak[0]}, against {overall} overall."
    if audit.at_chance:
        return (
            f"{model} is no better than chance, as far as {rows_of(audit.rows)} can tell ({overall} right)."
        )
    if weak:
        cause = "no cue examined is shown to be the cause" if names else "no cue was examined"
        return f"{model} scores only {weak[0]}, against {overall} overall, and {cause}."
    if UNDECIDED in names:
        return (
            f"{model} scores {overall}, and these {rows_of(audit.rows)} cannot tell whether it leans on "
            f"{listed(names[UNDECIDED], 'or')}."
        )
    if not names:
        return f"{model} scores {overall}, and no cue was examined."
    empty = audit.groups[audit.groups["rows"] == 0]
    if len(empty):
        return (
            f"{model} scores {overall} and shows no pull from {listed(names[CLEAR], 'or')} where that could "
            f"be measured, but no row tests it on {group_name(empty.iloc[0])}."
        )
    return (
        f"{model} scores {overall}, and of the cues examined ({listed(names[CLEAR])}) none moves its "
        f"predictions by as much as {100 * audit.thresholds.clear:.0f} points."
    )


def _taken(audit: "Audit") -> str:
    first, *others = audit.shortcuts
    level, toward, pull = audit.cues.loc[first, ["surest_level", "surest_toward", "surest_pull"]]
    also = f" (and {listed(others)})" if others else ""
    return (
        f"{first}{also} as a shortcut: at the same true class, {first} = {level} makes it "
        f"{100 * pull:.0f} points more likely to say {toward}"
    )


def findings(audit: "Audit") -> list[str]:
    """What the table of cues leaves to be said: what would decide a cue, and which shortcuts go together."""
    said = []
    for name, cue in audit.cues[audit.cues["verdict"] == UNDECIDED].iterrows():
        if pd.notna(cue["unknown_level"]):
            said.append(
                f"{name} is undecided: no class has held-out rows both with {name} = "
                f"{cue['unknown_level']} and "
                "without, so nothing tells that from the label. Collect pictures for its empty groups."
            )
        elif pd.notna(cue["rows_wanted"]):
            said.append(
                f"{name} is undecided: if its pull stays as it is, about {cue['rows_wanted']:,} more "
                "held-out "
                "rows like these would decide it, and fewer if they fill its thinnest groups."
            )
    outcomes = {SHORTCUT: "remains", CLEAR: "goes", UNDECIDED: "may or may not remain"}
    for row in audit.held_fixed.itertuples():
        size = "" if pd.isna(row.pull) else f" ({row.pull:.2f}; {row.low:.2f} to {row.high:.2f})"
        said.append(
            f"{row.cue} goes with {row.fixed}. With {row.fixed} held fixed, its pull "
            f"{outcomes[row.verdict]}{size}."
        )
    if thin := int((audit.groups["held_out_wanted"] > 0).sum()):
        empty = (audit.groups["rows"] == 0).sum()
        said.append(
            f"Groups with under {THIN} held-out rows: {thin:,} of {len(audit.groups):,} ({empty:,} empty)."
        )
    return said


def skipped_share(reasons: Mapping[str, int], found: int) -> list[str]:
    """A warning if over 1% of the pictures were skipped."""
    if (skipped := sum(reasons.values())) <= 0.01 * found:
        return []
    why = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
    return [
        f"{skipped:,} of the {found:,} pictures ({skipped / found:.0%}) were skipped ({why}). "
        "tables/skipped.csv lists them."
    ]


def group_name(row: Any) -> str:
    return f"class {row['class']}" + ("" if pd.isna(row["cue"]) else f" with {row['cue']} = {row['level']}")


def rows_of(count: int) -> str:
    return f"{count:,} row{'s' * int(count != 1)}"


def listed(names: list[Any], joint: str = "and", most: int = 4) -> str:
    words = [str(name) for name in names]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most} others"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def span(low: float, high: float, form: str = ".0%") -> str:
    return "" if pd.isna(low) else f"{low:{form}} to {high:{form}}"


def cue_lines(cues: pd.DataFrame) -> pd.DataFrame:
    """The table of cues, for reading."""
    rows = [
        (row.Index, row.verdict, "", "", "")
        if pd.isna(row.pull)
        else (
            row.Index,
            row.verdict,
            f"{row.pull:.2f}",
            span(row.low, row.high, ".2f"),
            f"{row.level} → {row.toward}",
        )
        for row in cues.itertuples()
    ]
    return pd.DataFrame(rows, columns=["cue", "verdict", "pull", "95% interval", "level → class"])


def group_lines(groups: pd.DataFrame) -> pd.DataFrame:
    """The table of groups, for reading."""
    rows = [
        (
            row["class"],
            "" if pd.isna(row["cue"]) else f"{row['cue']} = {row['level']}",
            f"{row['rows']:,}",
            f"{row['accuracy']:.0%}" if row["rows"] else "empty",
            span(row["low"], row["high"]),
        )
        for row in groups.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["class", "with", "rows", "right", "95% interval"])


def remedy_sentence(remedies: pd.DataFrame) -> str:
    """Of the one that the validation rows chose, whether or not the test rows bear it out."""
    before, after = remedies.iloc[0], remedies[remedies["chosen"]].iloc[0]
    if after["remedy"] == "none":
        return ""
    doubt = "" if after["low"] > before["high"] else " The test rows cannot show that this is a gain."
    return (
        f"The best remedy on the validation rows is {REMEDY_TITLES[after['remedy']]}. On the test rows it "
        "takes "
        f"the worst group from {before['worst_group']:.0%} to {after['worst_group']:.0%}, and the "
        "accuracy from "
        f"{before['accuracy']:.0%} to {after['accuracy']:.0%}.{doubt}"
    )


def remedy_lines(remedies: pd.DataFrame) -> pd.DataFrame:
    """The table of remedies, for reading."""
    rows = [
        (
            REMEDY_TITLES[row.remedy] + " (chosen)" * row.chosen,
            f"{row.accuracy:.0%}",
            f"{row.worst_group:.0%}",
            span(row.low, row.high),
            f"{row.group} ({rows_of(int(row.group_rows))})",
        )
        for row in remedies.dropna(subset="accuracy").itertuples()
    ]
    return pd.DataFrame(rows, columns=["remedy", "accuracy", "worst group", "95% interval", "which is"])
