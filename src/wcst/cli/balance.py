"""`wcst balance`: its options. What is slow to import is imported only when it runs."""

from pathlib import Path
from typing import Annotated

import typer

from wcst.cli.options import Encoding, ImageColumn, Sheet, Split
from wcst.errors import InputError
from wcst.names import names

_PLOT_FORMATS = (".png", ".pdf", ".svg")


def balance(
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="CSV, Excel, JSON or Parquet, a row an image.")
    ],
    label: Annotated[str, typer.Option(metavar="COLUMN", help="The column that a model should learn.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
    discrete: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Columns to take as categories.")
    ] = None,
    continuous: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Columns to take as measurements.")
    ] = None,
    split: Split = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw heat maps to this PNG, PDF or SVG file.")
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also measure the images in this folder.")
    ] = None,
    image_column: ImageColumn = None,
) -> None:
    """Rank a table's columns by how much they tell about the label: the shortcuts that it offers."""
    if plot is not None and plot.suffix.lower() not in _PLOT_FORMATS:
        raise InputError(f"--plot {plot}: the name must end in {', '.join(_PLOT_FORMATS)}.")
    if image_column is not None and images is None:
        raise InputError("--image-column needs --images, the folder that holds the images.")

    from rich.console import Console
    from rich.progress import track

    from wcst.cli import balance_output
    from wcst.cli.intake.survey import survey

    bar = Console(stderr=True)
    found = survey(
        table,
        label,
        discrete=names(discrete),
        continuous=names(continuous),
        sheet=sheet,
        encoding=encoding,
        split=split,
        images=images,
        image_column=image_column,
        track=lambda steps: track(
            steps, "Measuring", console=bar, transient=True, disable=not bar.is_terminal
        ),
    )
    typer.echo(balance_output.as_json(found) if as_json else balance_output.as_text(found))
    if plot is not None:
        if advice := balance_output.draw(found, plot):
            typer.echo(advice, err=True)
        typer.echo(f"Wrote {plot}", err=True)
