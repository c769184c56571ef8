"""`wcst audit`: its options. What is slow to import is imported only when it runs."""

import json
from pathlib import Path
from typing import Annotated

import typer

from wcst.cli.options import Encoding, Sheet, Split, names
from wcst.errors import InputError

Names = list[str] | None


def audit(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="A table with a row for each picture.")],
    label: Annotated[str, typer.Option(metavar="COLUMN", help="The true class.")],
    predictions: Annotated[
        list[str],
        typer.Option(
            metavar="COLUMN", help="The predicted class, or a score for each: p_cat,p_dog or 'p_*'."
        ),
    ],
    cues: Annotated[
        Names, typer.Option(metavar="A,B", help="The columns to examine; by default all usable ones.")
    ] = None,
    split: Split = None,
    group: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A patient or a video: its rows count as one.")
    ] = None,
    classes: Annotated[
        Names, typer.Option(metavar="A,B", help="The model's classes, in the order of its outputs.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    discrete: Annotated[Names, typer.Option(metavar="A,B", help="Cues to take as categories.")] = None,
    continuous: Annotated[Names, typer.Option(metavar="A,B", help="Cues to cut into levels.")] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Find the shortcuts that a trained model takes."""
    from wcst.auditing.files import audit_file
    from wcst.auditing.settings import Layout
    from wcst.cli.audit_output import as_text

    kinds = dict.fromkeys(names(discrete), "discrete") | dict.fromkeys(names(continuous), "continuous")
    layout = Layout(label, names(cues) or None, split, group, None, kinds, sheet, encoding)
    if not names(predictions):
        raise InputError("--predictions names no column.")
    found = audit_file(table, layout, names(predictions), names(classes) or None)
    typer.echo(json.dumps(found.to_dict(), indent=1, allow_nan=False) if as_json else as_text(found))
