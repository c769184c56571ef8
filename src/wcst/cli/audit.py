"""`wcst audit`: its options. What is slow to import is imported only when it runs."""

import json
import re
import shutil
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from wcst.auditing.settings import REMEDIES, STATUSES, Layout, check_box, known_parts, known_remedies
from wcst.cli.options import Encoding, ImageColumn, Sheet, Split
from wcst.cores import usable_cores
from wcst.errors import InputError
from wcst.files import atomic, sha256
from wcst.home import Home
from wcst.names import names
from wcst.networks.loading.hub import pinned
from wcst.networks.loading.spec import ModelSpec
from wcst.progress import JOBS_LINES, QUIET

Names = list[str] | None
_FAILED_AUDIT = 3  # 1 is for a job that failed, and 2 for bad input.


def _text(metavar: str, words: str) -> Any:
    return typer.Option(metavar=metavar, help=words)


def audit(
    table: Annotated[
        Path | None,
        typer.Argument(
            metavar="TABLE", help="A table with a row an image, or a folder with one for each class."
        ),
    ] = None,
    label: Annotated[Names, _text("COLUMN", "The true class, or several yes-or-no findings: A,B.")] = None,
    predictions: Annotated[
        Names, _text("COLUMN", "The predicted class, one score for two classes, or a score for each: 'p_*'.")
    ] = None,
    threshold: Annotated[
        float | None, _text("X", "The score from which the second class is predicted; by default 0.5.")
    ] = None,
    cues: Annotated[Names, _text("A,B", "The columns to examine; by default all usable ones.")] = None,
    split: Split = None,
    group: Annotated[str | None, _text("COLUMN", "A patient or a video: its rows count as one.")] = None,
    classes: Annotated[Names, _text("A,B", "The model's classes, in the order of its outputs.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    fail_on: Annotated[
        str | None,
        _text("STATUS", "Exit with 3 at this status or a worse one: shortcut, suspect or undecided."),
    ] = None,
    report: Annotated[Path | None, _text("FILE", "Write the HTML report there.")] = None,
    images: Annotated[Path | None, _text("DIR", "The folder of the images.")] = None,
    model: Annotated[
        str | None,
        _text("SPEC", "module:function, a torchvision name, timm/NAME, or a Hugging Face name or folder."),
    ] = None,
    weights: Annotated[Path | None, _text("FILE", "The model's trained weights.")] = None,
    size: Annotated[
        str | None, _text("WxH", "Stretch the images to this size, such as 224 or 320x240.")
    ] = None,
    transform: Annotated[
        str | None, _text("MODULE:NAME", "Your own way from a PIL image to a tensor.")
    ] = None,
    embedding: Annotated[
        str | None, _text("SPEC", "Another network, in whose features slices, copies and parts are sought.")
    ] = None,
    edits: Annotated[Names, _text("A,B", "The edits to try, or none; by default all built-in ones.")] = None,
    tried: Annotated[
        Names, _text("A,B", f"The mitigations to try if something is found, or none: {', '.join(REMEDIES)}.")
    ] = None,
    edit: Annotated[
        Names, _text("MODULE:FUNCTION", "Also count the answers that your own edit of a PIL image flips.")
    ] = None,
    subject: Annotated[
        str | None,
        _text(
            "L,T,R,B|DIR", "Where the true evidence lies: a box in shares of the image, or a folder of masks."
        ),
    ] = None,
    parts: Annotated[
        bool, typer.Option("--parts", help="Find the images' parts, and which of them the answers follow.")
    ] = False,
    unwanted: Annotated[Names, _text("3,7", "The parts that should not matter.")] = None,
    show_pictures: Annotated[
        bool,
        typer.Option("--show-pictures", help="Put slices and edited images in the report, faces or not."),
    ] = False,
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The study goes to NAME.yaml.")
    ] = "audit",
    force: Annotated[bool, typer.Option("--force", help="Overwrite a NAME.yaml that was edited.")] = False,
    profile: Annotated[
        str, _text("NAME", "Where to run it: local, slurm, or a folder of your own.")
    ] = "local",
    cores: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The most cores to use; by default all.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", help="Show all that Snakemake says.")] = False,
    discrete: Annotated[Names, _text("A,B", "Cues to take as categories.")] = None,
    continuous: Annotated[Names, _text("A,B", "Cues to cut into levels.")] = None,
    image_column: ImageColumn = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Find the shortcuts that a trained model takes, from its --predictions or from the --model itself."""
    kinds: dict[str, Any] = dict.fromkeys(names(discrete), "discrete") | dict.fromkeys(
        names(continuous), "continuous"
    )
    layout = Layout(
        ",".join(label or ()) or None, names(cues) or None, split, group, image_column, kinds, sheet, encoding
    )
    if bool(names(predictions)) == bool(model):
        raise InputError("Give either --predictions, a column of the table, or --model and its --images.")
    if fail_on is not None and fail_on not in STATUSES[:-1]:
        raise InputError(f"--fail-on {fail_on}: give one of {', '.join(STATUSES[:-1])}.")
    if report and (
        report.is_dir() or report.resolve() in [path.resolve() for path in (table, weights) if path]
    ):
        raise InputError(f"--report {report} is a folder or an input. Name a file such as audit.html.")
    if model:
        if table and table.is_dir() and not images:
            table, images = None, table
        if not images:
            raise InputError("--model needs --images, the folder that holds the images.")
        if threshold is not None and not 0 < threshold < 1:
            raise InputError(f"--threshold {threshold:g}: for a --model, give a probability between 0 and 1.")
        to_try = {
            "edits": _edits(edits, names(edit), subject is not None),
            "tried": tried and known_remedies(_listed(tried)),
        }
        # The study file names the commit, so that the same command next month audits next month's model.
        model = pinned(model, bool(weights))
        embedding = embedding and pinned(embedding, has_weights=False)
        spec = ModelSpec(model, str(weights) if weights else None, transform=transform, size=_size(size))
        chosen = {
            "classes": names(classes),
            "threshold": threshold,
            "embedding": embedding and {"name": embedding},
            "subject": None if subject is None else _subject(subject),
            "parts": parts or bool(unwanted),
            "unwanted": known_parts(names(unwanted)),
        }
        chosen = {key: value for key, value in chosen.items() if value}
        chosen |= {key: value for key, value in to_try.items() if value is not None}
        more = {"audit": chosen, "report": {"faces": show_pictures}}
        if threads := cores or (profile == "local" and usable_cores()):
            more["compute"] = {"threads": threads}  # One job does all the work.
        running = _Running(name.removesuffix(".yaml"), force, profile, cores, verbose)
        status = _audit_model(table, images, layout, spec, more, running, report, as_json)
    elif any(
        (
            images,
            weights,
            size,
            transform,
            embedding,
            edits,
            tried,
            edit,
            show_pictures,
            subject,
            parts,
            unwanted,
        )
    ):
        raise InputError("Only a --model is run on images. With --predictions, leave out its options.")
    else:
        status = _audit_table(
            table, layout, names(predictions), names(classes) or None, threshold, report, as_json
        )
    if fail_on and STATUSES.index(status) <= STATUSES.index(fail_on):
        typer.echo(f"The status is {status}, so --fail-on {fail_on} fails this run.", err=True)
        raise typer.Exit(_FAILED_AUDIT)


class _Running(NamedTuple):
    name: str
    force: bool
    profile: str
    cores: int | None
    verbose: bool


def _audit_model(
    table: Path | None,
    images: Path,
    layout: Layout,
    spec: ModelSpec,
    more: dict[str, Any],
    running: _Running,
    report: Path | None,
    as_json: bool,
) -> str:
    """Print the findings, and give the status."""
    from wcst.auditing.report.terminal import model_text
    from wcst.cli.audit_run import run_snakemake, taking_turns
    from wcst.cli.intake.starter import check_name
    from wcst.config.audit_study import write_audit_study
    from wcst.engine.command import snakemake_command
    from wcst.results.mended import deliver

    home, path, results = Home.here(), Path(f"{running.name}.yaml"), Path("results", running.name)
    check_name(running.name, home)
    arguments = [str(path), "--profile", running.profile]
    if running.cores:
        arguments += ["--cores", str(running.cores)]
    if not running.verbose:
        arguments += ["--quiet", "host"]
    with taking_turns(running.name):
        write_audit_study(path, table, images, layout, spec, more, home, running.force)
        command, environment = snakemake_command(arguments, home)
        if failure := run_snakemake(command, environment | {QUIET: "" if running.verbose else JOBS_LINES}):
            raise typer.Exit(max(failure, 1))
        deliver(results)  # No rule would notice that the mended weights have been deleted.
        summary = (results / "tables/audit.json").read_text("utf-8").strip()
        if report:
            with atomic(report) as temporary:
                shutil.copyfile(results / "report.html", temporary)
        typer.echo(summary if as_json else model_text(results))
    return json.loads(summary)["status"]


def _audit_table(
    table: Path | None,
    layout: Layout,
    predictions: list[str],
    classes: Names,
    threshold: float | None,
    report: Path | None,
    as_json: bool,
) -> str:
    """Print the findings, and give the status."""
    if not (table and layout.label):
        raise InputError("--predictions needs the table, and its column of true classes as --label.")

    from wcst.auditing.of_table import audit_file
    from wcst.auditing.report.terminal import as_text

    found = audit_file(table, layout, predictions, classes, threshold)
    if report:
        from wcst.auditing.predictions.coding import few
        from wcst.auditing.report.page import write_report

        origin = f"From {few(predictions)} in {table.name}, whose sha256 is {sha256(table)}."
        write_report(found, report, table.name, origin=origin)
    typer.echo(json.dumps(found.to_dict(), indent=1, allow_nan=False) if as_json else as_text(found))
    if report:
        typer.echo(f"The report is {report}.", err=as_json)
    return found.status


def _listed(given: list[str]) -> list[str]:
    return [name for name in names(given) if name != "none"]


def _edits(given: Names, own: list[str], has_subject: bool) -> Names:
    from wcst.auditing.edits.kinds import BUILT_IN, edits_named

    for reference in own:
        if ":" not in reference:
            raise InputError(
                f"--edit {reference}: write module:function. Choose built-in edits with --edits."
            )
    if given is None:
        return [*(edit.name for edit in BUILT_IN), *own] if own else None
    edits_named([name for name in _listed(given) if ":" not in name], has_subject)
    return [*_listed(given), *own]


def _subject(given: str) -> list[float] | str:
    if given and Path(given).expanduser().is_dir():
        return given
    try:
        box = [float(edge) for edge in given.strip("()[]").split(",")]
    except ValueError:
        raise InputError(
            f"--subject {given} is no folder of masks, and no box such as 0.2,0.2,0.8,0.8."
        ) from None
    check_box(box)
    return box


def _size(given: str | None) -> list[int] | None:
    """Height and width."""
    if given is None:
        return None
    if not (found := re.fullmatch(r"([1-9]\d{0,3})(?:[x×]([1-9]\d{0,3}))?", given.lower())):
        raise InputError(f"--size {given}: write a side, such as 224, or width and height, such as 320x240.")
    return [int(found[2] or found[1]), int(found[1])]
