"""What several commands' options share."""

from typing import Annotated

import typer

Studies = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="STUDY…",
        help="paper (the default), rehearsal, demo, smoke or YAML files; later ones override.",
    ),
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The workbook's sheet to read.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="The table's encoding, such as cp1250, if it is misjudged.")
]
Split = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Your own split: train, validation and test, or 0, 1 and 2."),
]
ImageColumn = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The column of file names, if it is not found.")
]
