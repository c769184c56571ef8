"""`wcst compare`."""

import math
import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated

import typer

from wcst.home import Home

if TYPE_CHECKING:
    import pandas as pd

    from wcst.results.comparison.results import Paired

_HELP = "A study's name, its YAML file, its folder of results, or an export."
_VALUE_WIDTH = 36


def compare(
    first: Annotated[str, typer.Argument(metavar="A", help=_HELP)],
    second: Annotated[str, typer.Argument(metavar="B", help="The same for the other study.")],
) -> None:
    """Print the settings in which two studies or audits differ, and their paired differences in results."""
    from wcst.auditing.report.terminal import aligned, printable
    from wcst.cli.compare_audits import audit_lines
    from wcst.results.comparison.audits import is_audit
    from wcst.results.comparison.results import pair
    from wcst.results.comparison.settings import differing
    from wcst.results.comparison.sides import open_sides

    a, b = open_sides(first, second, Home.here())
    lines = [f"A is {a.folder or a.name}, and B is {b.folder or b.name}.", *a.notes, *b.notes, ""]
    settings = differing(a.settings, b.settings)
    lines += aligned(_wrapped(settings)) if len(settings) else ["No setting differs."]
    if a.folder and b.folder and is_audit(a.folder) and is_audit(b.folder):
        lines += audit_lines(a.folder, b.folder)
    elif a.folder and b.folder:
        lines += _results(pair(a.folder, b.folder))
    typer.echo("\n".join(map(printable, lines)))


def _wrapped(settings: "pd.DataFrame") -> "pd.DataFrame":
    """A long list goes on in the next lines."""
    rows = (
        row
        for key, *values in settings.to_numpy()
        for row in zip_longest([key], *(textwrap.wrap(value, _VALUE_WIDTH) for value in values), fillvalue="")
    )
    return type(settings)(rows, columns=settings.columns)


def _results(paired: "Paired") -> Iterator[str]:
    from wcst.auditing.report.terminal import aligned

    for quantity, table in paired.differences.items():
        yield from ("", f"{quantity.table}: {quantity.column}, paired by {quantity.paired_by}")
        yield from aligned(_for_reading(table))
    if paired.differences:
        yield from (
            "",
            "* The 95% t interval leaves out 0. Each stands alone, so some of many will by chance.",
        )
    else:
        yield from ("", "No result can be paired by seed or repeat.")
    if paired.unpaired:
        yield from ("", "Not paired:", *(f"  {line}" for line in paired.unpaired))


def _for_reading(table: "pd.DataFrame") -> "pd.DataFrame":
    from wcst.experiments.points import key_in_words, swept_keys, value_in_words
    from wcst.figures.tables import shown

    def signed(value: float) -> str:
        return f"+{shown(value)}" if value > 0 else shown(value)

    def interval(low: float, high: float) -> str:
        if math.isnan(low):
            return "none"
        ends = f"{signed(low)} to {signed(high)}"
        return f"{ends} *" if low > 0 or high < 0 else ends

    text = table.loc[:, :"A"].drop(columns="A").map(value_in_words).join(table[["A", "B"]].map(shown))
    text["B − A"] = table["difference"].map(signed)
    text["95% interval"] = list(map(interval, table["low"], table["high"]))
    text = text.rename(columns={key: key_in_words(key, swept_keys(table)) for key in swept_keys(table)})
    return text.join(table[["pairs", "caveat"] if table["caveat"].any() else ["pairs"]])
