"""`wcst init`: its options."""

import re
from pathlib import Path
from typing import Annotated

import typer

from wcst.cli.options import Encoding, ImageColumn, Sheet, Split
from wcst.errors import InputError
from wcst.home import Home
from wcst.names import names


def _say(text: str) -> None:
    """Control codes in a table's cells must not reach the terminal."""
    typer.echo(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text))


def init(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The study goes to NAME.yaml.")],
    images: Annotated[
        Path,
        typer.Option(
            metavar="DIR|FILE", help="A table's images, a folder for each class, or an HDF5 or npz file."
        ),
    ],
    table: Annotated[
        Path | None, typer.Option(metavar="FILE", help="CSV, Excel, JSON or Parquet, a row an image.")
    ] = None,
    cues: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The columns to set against each other.")
    ] = None,
    paint: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B",
            help="Cues to paint: tint, patch, frame, stripes, noise, blur or module:function.",
        ),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The cue that you want learned.")
    ] = None,
    image_column: ImageColumn = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="A patient or a video: its images stay in one pool."),
    ] = None,
    split: Split = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite NAME.yaml.")] = False,
) -> None:
    """Check your own images, and write a study of them."""
    from wcst.cli.intake.inspection import Request, inspect
    from wcst.cli.intake.starter import check_name, write_study
    from wcst.config.datasets import ARRAY_ENDINGS

    home, name = Home.here(), name.removesuffix(".yaml")
    check_name(name, home)
    path = Path(f"{name}.yaml")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or overwrite it with --force.")
    if not (images.is_dir() or (not table and images.is_file() and images.suffix.lower() in ARRAY_ENDINGS)):
        others = "" if table else f", or a file that ends in {', '.join(ARRAY_ENDINGS)}"
        raise InputError(f"--images {images} is no folder. Name the folder that holds the images{others}.")
    if not table and images.is_dir() and Path.cwd().is_relative_to(images.resolve()):
        raise InputError(f"The results would lie among the images in {images}. Run from a folder outside it.")
    request = Request(
        table, images, names(cues), label, image_column, group, sheet, encoding, split, names(paint)
    )
    write_study(path, request, inspect(request, _say), home)
    typer.echo(
        f"\nWrote {path}. See its cost with `wcst estimate {path}`, and start it with `wcst run {path}`."
    )
