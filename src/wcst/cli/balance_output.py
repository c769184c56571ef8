"""`wcst balance`: its findings as text, as JSON and as heat maps."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from rich.cells import cell_len

from wcst.cli.intake.survey import Survey
from wcst.errors import InputError

MOST_LISTED = 10
MOST_DRAWN = 25

_SCORES = ["mi", "nmi", "adjusted"]


def as_json(survey: Survey) -> str:
    classwise: dict[str, Any] = {}
    for row in [] if survey.classwise is None else survey.classwise.to_dict("records"):
        name, factor = str(row.pop("class")), row.pop("factor")
        classwise.setdefault(name, {})[factor] = row
    document = {
        "factors": survey.factors.set_index("factor").to_dict("index"),
        "classwise": classwise,
        "pairs": survey.pairs.to_dict("records"),
        "joint": survey.joint.to_dict("records"),
        "label": survey.label,
        "split": survey.split,
        "rows": int(survey.classes.sum()),
        "unlabelled": len(survey.unlabelled),
        "unlabelled_rows": survey.unlabelled,
        "rows_without_image": survey.without_image,
        "notes": survey.notes,
    }
    return json.dumps(document, indent=1, allow_nan=False)


def as_text(survey: Survey) -> str:
    ranked = survey.factors.assign(flags=[_flags(row) for row in survey.factors.itertuples()])
    rows = f"training rows (column {survey.split!r})" if survey.split else "rows"
    lines = [f"Label {survey.label!r}: {survey.classes.sum():,} {rows}, {len(survey.classes):,} classes", ""]
    lines += _table(ranked[["factor", "kind", *_SCORES, "flags"]])
    lines += ["", "adjusted is 0 at chance, and 1 where the factor is a copy of the label."]
    # With two classes, each against the rest is the table above.
    if survey.classwise is not None and len(survey.classes) > 2:
        strong = survey.classwise[survey.classwise["stands_out"]]
        strong = strong.sort_values("adjusted", ascending=False, kind="stable")
        lines += _section("Classes that a factor marks", strong[["class", "factor", *_SCORES]])
    related = survey.pairs[survey.pairs["stands_out"]]
    lines += _section("Factors that go together", related[["first", "second", *_SCORES]])
    lines += _section("Factors that predict the label only together", survey.joint)
    notes = list(survey.notes)
    if survey.unlabelled:
        notes.append(f"Left out for lack of a label: {_listed(survey.unlabelled, ', ')}")
    if survey.without_image:
        faults = [f"{row} ({_printable(fault)})" for row, fault in survey.without_image.items()]
        notes.append(f"Left out for lack of a readable image: {_listed(faults, '; ')}")
    return "\n".join([*lines, *(["", *notes] if notes else [])])


def draw(survey: Survey, path: Path) -> str | None:
    """Returns any advice on fonts."""
    from wcst.figures.heatmaps import save_heatmaps

    names = list(survey.factors["factor"][:MOST_DRAWN])
    overall = survey.factors.set_index("factor").loc[names, ["adjusted"]].set_axis([survey.label], axis=1)
    matrices = {"Label": overall}
    if survey.classwise is not None:
        classwise = survey.classwise.pivot(index="factor", columns="class", values="adjusted")
        matrices["Each class"] = classwise.loc[
            names, classwise.columns.isin(survey.classes.index[:MOST_DRAWN])
        ]
    if len(names) > 1:
        pairs = survey.pairs.pivot(index="first", columns="second", values="adjusted")
        pairs = pairs.reindex(index=names, columns=names)
        matrices["Pairs of factors"] = pairs.fillna(pairs.T)
    try:
        return save_heatmaps(path, matrices, "adjusted mutual information")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Give --plot another place.") from None


def _flags(row: Any) -> str:
    return ", ".join(flag for flag, on in (("stands out", row.stands_out), ("id-like", row.id_like)) if on)


def _section(title: str, table: pd.DataFrame) -> list[str]:
    if table.empty:
        return []
    more = [f"… and {len(table) - MOST_LISTED:,} more in --json"] if len(table) > MOST_LISTED else []
    return ["", title, *_table(table.head(MOST_LISTED)), *more]


def _table(table: pd.DataFrame) -> list[str]:
    columns = [
        [f"{name:>6}", *(f"{value:{max(len(name), 6)}.3f}" for value in column)]
        if name in _SCORES
        else _padded([name, *column])
        for name, column in table.items()
    ]
    return ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]


def _padded(cells: Iterable[Any]) -> list[str]:
    texts = [_printable(str(cell)) for cell in cells]
    width = max(map(cell_len, texts))
    return [text + " " * (width - cell_len(text)) for text in texts]


def _printable(text: str) -> str:
    """Control characters in a name would move the terminal's cursor."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _listed(rows: Sequence[Any], separator: str) -> str:
    more = " … (all in --json)" if len(rows) > MOST_LISTED else ""
    count = "1 row, number" if len(rows) == 1 else f"{len(rows):,} rows, numbers"
    return f"{count} {separator.join(map(str, rows[:MOST_LISTED]))}{more}"
