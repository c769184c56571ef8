"""`wcst compare` for two audits, as text."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from wcst.auditing.report.sections import Section
from wcst.auditing.report.terminal import aligned
from wcst.auditing.report.wording import group_name
from wcst.results.comparison.audits import PairedAudits, pair_audits

_MOST_GROUPS = 10


def audit_lines(first: Path, second: Path) -> Iterator[str]:
    pairs, unpaired = pair_audits(first, second)
    for paired in pairs:
        if paired.a.finding is not None:
            yield from ("", f"== {paired.a.finding}")
        yield ""
        for side, section in (("A", paired.a), ("B", paired.b)):
            status = f" ({section.summary['status']})" if "status" in section.summary else ""
            yield f"{side}{status}: {section.summary['headline']}"
        for table in (_edits(paired.a, paired.b), _cues(paired.a, paired.b)):
            if len(table):
                yield from ("", *aligned(table))
        yield from ("", *_accuracies(paired), *paired.notes)
    if unpaired:
        yield from ("", *unpaired)


def _edits(a: Section, b: Section) -> pd.DataFrame:
    """Each side's strongest edit of each kind. A window need not lie at the same place in both."""
    table = pd.DataFrame({"edit": list(dict.fromkeys([*a.edits["edit"], *b.edits["edit"]]))})
    for side, section in (("A", a), ("B", b)):
        cells = {
            row.edit: f"{row.flips:.2f} (counts)" if row.counts else f"{row.flips:.2f}"
            for row in section.edits.itertuples()
        }
        table[f"flips in {side}"] = [cells.get(edit, "not tried") for edit in table["edit"]]
    return table


def _cues(a: Section, b: Section) -> pd.DataFrame:
    """Each side's own verdicts, on all the images that it was scored on."""
    table = pd.DataFrame({"cue": list(dict.fromkeys([*a.cues.index, *b.cues.index]))})
    for side, section in (("A", a), ("B", b)):
        cues = section.cues.reindex(table["cue"])
        table[f"verdict in {side}"] = cues["verdict"].fillna("not examined").tolist()
        for column in ("pull", "shift") if cues["shift"].notna().any() else ("pull",):
            table[f"{column} in {side}"] = [
                "" if pd.isna(value) else f"{value:.2f}" for value in cues[column]
            ]
    return table


def _accuracies(paired: PairedAudits) -> list[str]:
    if paired.differences.empty:
        return ["No held-out image has the same name and label in both, so none can be paired."]
    whole, groups = paired.differences.head(1), paired.differences.iloc[1:]
    # The surest changes first, and of those the losses, which a mean can hide.
    surely = groups["low"].clip(lower=0) - groups["high"].clip(upper=0)
    ranked = groups.assign(loses=groups["high"] < 0, surely=surely, size=groups["difference"].abs())
    shown = ranked.sort_values(["loses", "surely", "size"], ascending=False, kind="stable").head(_MOST_GROUPS)
    rows = [
        (
            "all" if pd.isna(row["class"]) else group_name(row),
            f"{row['rows']:,}",
            *(f"{row[side]:.1%}" for side in "AB"),
            f"{100 * row['difference']:+.1f}",
            f"{100 * row['low']:+.1f} to {100 * row['high']:+.1f}"
            + ("" if row["low"] <= 0 <= row["high"] else " *"),
            *(f"{row[change]:,}" for change in ("mended", "broken")),
        )
        for row in pd.concat([whole, shown]).to_dict("records")
    ]
    columns = ["pictures", "pairs", "A", "B", "B − A", "95% interval", "only B right", "only A right"]
    return [
        "accuracy, paired by image",
        *aligned(pd.DataFrame(rows, columns=columns)),
        "",
        f"* The interval, in points, leaves out 0. Those of the {len(groups):,} classes and groups hold for "
        "all together.",
    ]
