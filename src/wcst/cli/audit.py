"""`wcst audit`: its options. What is slow to import is imported only when it runs."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from wcst.auditing.settings import Layout, ModelSpec
from wcst.cli.options import Encoding, ImageColumn, Sheet, Split, names
from wcst.errors import InputError
from wcst.home import Home

Names = list[str] | None


def _text(metavar: str, words: str) -> Any:
    return typer.Option(metavar=metavar, help=words)


def audit(
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="TABLE", help="A table with a row a picture, or a folder with one for each class."
        ),
    ] = None,
    label: Annotated[str | None, _text("COLUMN", "The true class.")] = None,
    predictions: Annotated[
        Names, _text("COLUMN", "The predicted class, or a score for each: p_cat,p_dog or 'p_*'.")
    ] = None,
    cues: Annotated[Names, _text("A,B", "The columns to examine; by default all usable ones.")] = None,
    split: Split = None,
    group: Annotated[str | None, _text("COLUMN", "A patient or a video: its rows count as one.")] = None,
    classes: Annotated[Names, _text("A,B", "The model's classes, in the order of its outputs.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    images: Annotated[Path | None, _text("DIR", "The folder of the pictures.")] = None,
    model: Annotated[
        str | None,
        _text("SPEC", "module:function, a torchvision name, timm/NAME, or a Hugging Face name or folder."),
    ] = None,
    weights: Annotated[Path | None, _text("FILE", "The model's trained weights.")] = None,
    size: Annotated[
        str | None, _text("WxH", "Stretch the pictures to this size, such as 224 or 320x240.")
    ] = None,
    transform: Annotated[
        str | None, _text("MODULE:NAME", "Your own way from a PIL image to a tensor.")
    ] = None,
    embedding: Annotated[
        str | None, _text("SPEC", "Another network, in whose features slices are sought.")
    ] = None,
    show_pictures: Annotated[
        bool, typer.Option("--show-pictures", help="Put the slices' pictures in the report, faces or not.")
    ] = False,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The study goes to NAME.yaml.")
    ] = "audit",
    force: Annotated[bool, typer.Option("--force", help="Overwrite a NAME.yaml that was edited.")] = False,
    profile: Annotated[
        str, _text("NAME", "Where to run it: local, slurm, or a folder of your own.")
    ] = "local",
    discrete: Annotated[Names, _text("A,B", "Cues to take as categories.")] = None,
    continuous: Annotated[Names, _text("A,B", "Cues to cut into levels.")] = None,
    image_column: ImageColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Find the shortcuts that a trained model takes, from its --predictions or from the --model itself."""
    kinds = dict.fromkeys(names(discrete), "discrete") | dict.fromkeys(names(continuous), "continuous")
    layout = Layout(label, names(cues) or None, split, group, image_column, kinds, sheet, encoding)
    if bool(names(predictions)) == bool(model):
        raise InputError("Give either --predictions, a column of the table, or --model and its --images.")
    if not model:
        if images or weights or size or transform or embedding or show_pictures:
            raise InputError("Only a --model is run on pictures. With --predictions, leave out its options.")
        _audit_table(table, layout, names(predictions), names(classes) or None, as_json)
        return
    if table and table.is_dir() and not images:
        table, images = None, table
    if not images:
        raise InputError("--model needs --images, the folder that holds the pictures.")

    from wcst.cli.audit_output import model_text
    from wcst.config.audit_study import write_audit_study
    from wcst.intake.starter import check_name
    from wcst.pipeline.command import snakemake_command

    home, name = Home.here(), name.removesuffix(".yaml")
    check_name(name, home)
    spec = ModelSpec(model, str(weights) if weights else None, transform=transform, size=_size(size))
    chosen = {"classes": names(classes), "embedding": embedding and {"name": embedding}}
    more = {
        "audit": {key: value for key, value in chosen.items() if value},
        "report": {"faces": show_pictures},
    }
    write_audit_study(path := Path(f"{name}.yaml"), table, images, layout, spec, more, home, force)
    typer.echo(f"Wrote {path}.", err=True)
    command, environment = snakemake_command([str(path), "--profile", profile], home)
    if status := subprocess.run(command, env=environment, stdout=sys.stderr, check=False).returncode:
        raise typer.Exit(status)
    results = Path("results", name)
    typer.echo((results / "tables/audit.json").read_text("utf-8").strip() if as_json else model_text(results))


def _audit_table(
    table: Path | None, layout: Layout, predictions: list[str], classes: Names, as_json: bool
) -> None:
    if not (table and layout.label):
        raise InputError("--predictions needs the table, and its column of true classes as --label.")

    from wcst.auditing.files import audit_file
    from wcst.cli.audit_output import as_text

    found = audit_file(table, layout, predictions, classes)
    typer.echo(json.dumps(found.to_dict(), indent=1, allow_nan=False) if as_json else as_text(found))


def _size(given: str | None) -> list[int] | None:
    """Height and width."""
    if given is None:
        return None
    if not (found := re.fullmatch(r"([1-9]\d{0,3})(?:[x×]([1-9]\d{0,3}))?", given.lower())):
        raise InputError(f"--size {given}: write a side, such as 224, or width and height, such as 320x240.")
    return [int(found[2] or found[1]), int(found[1])]
