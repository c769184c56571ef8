"""The commands for someone who has only the results: why, verify, reproduce and export."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from wcst.cli.study import load

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A result, or a figure that was copied elsewhere.")
]
Within = Annotated[
    Path | None, typer.Option("--in", metavar="DIR", help="Where to look for a copied figure's record.")
]


def why(
    file: File,
    as_json: Annotated[bool, typer.Option("--json", help="Print every record in the chain.")] = False,
    within: Within = None,
) -> None:
    """Show where a result came from, back to its sources' checksums."""
    from wcst.engine.provenance import why
    from wcst.engine.provenance.chain import chain, locate
    from wcst.engine.provenance.records import SUFFIX, file_problem

    found = locate(file, within)
    behind = chain(found.root, (used["path"] for used in found.record["inputs"]))
    if as_json:
        typer.echo(json.dumps(why.as_json(found.record, behind), indent=1, ensure_ascii=False))
    else:
        typer.echo(why.as_text(found.record, behind))
    if file.is_file() and not file.name.endswith(SUFFIX) and (problem := file_problem(file, found.record)):
        typer.echo(f"warning: {file} is not the file that this record describes ({problem}).", err=True)


def verify(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A result, a study's folder or an export.")],
) -> None:
    """Check results against their records. The exit status is 1 on a mismatch."""
    from wcst.engine.provenance.verify import verify

    found = verify(path)
    for file, problem in found.problems:
        typer.echo(f"{file if path.is_absolute() else os.path.relpath(file)}: {problem}")
    for reason, count in Counter(found.not_included.values()).items():
        typer.echo(f"not included: {count} files ({reason})")
    failed = len({file for file, _ in found.problems})
    if failed:
        typer.echo(f"{found.matching} files match their records; {failed} do not.")
        raise typer.Exit(1)
    typer.echo(f"{found.matching} files match their records.")


def reproduce(
    file: File,
    source: Annotated[
        list[str] | None, typer.Option(metavar="KEY=PATH", help="Where a source is, if it has moved.")
    ] = None,
    within: Within = None,
) -> None:
    """Run a result's job again in a scratch folder, and compare. The exit status is 1 if it differs."""
    from wcst.engine.provenance.chain import locate
    from wcst.engine.provenance.records import file_problem, result_path
    from wcst.engine.running.reproduce import reproduce
    from wcst.engine.staleness.sources import parse_given_sources

    sources = parse_given_sources(source or [])
    found = locate(file, within)
    differences = reproduce(found.root, found.record, sources)
    given = result_path(file)
    if not differences and given.is_file() and (problem := file_problem(given, found.record)):
        differences = [f"the job gives what its record says, but this file was {problem}"]
    if differences:
        typer.echo("differs: " + "\n  ".join(differences))
        raise typer.Exit(1)
    typer.echo(f"identical: {found.record['path']}")


def export(
    studies: Annotated[
        list[str], typer.Argument(metavar="STUDY…", help="A study, or its folder of results.")
    ],
    target: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    faces: Annotated[
        bool, typer.Option("--faces", help="Include what may hold images, and so faces.")
    ] = False,
    paths: Annotated[
        bool, typer.Option("--paths", help="Allow paths outside the project, wherever they stand.")
    ] = False,
    private: Annotated[
        bool,
        typer.Option(
            "--private", help="Include code that git ignores, variables' hashes, and your images' names."
        ),
    ] = False,
    leave_out: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Leave out more files, such as '*.pdf'.")
    ] = None,
    compact: Annotated[
        bool, typer.Option("--compact", help="Only the final results, and all records in one file.")
    ] = False,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="The jobs that have finished, to go on from elsewhere.")
    ] = False,
) -> None:
    """Write the figures, tables, report and all their records as an RO-Crate."""
    from wcst.engine.provenance import export as exporting
    from wcst.engine.provenance.own_code import CODE

    allowed = {"faces": faces, "paths": paths, "private": private}
    made = exporting.export(
        _folder_of(studies),
        target,
        **allowed,
        leave_out=leave_out or [],
        compact=compact,
        unfinished=unfinished,
    )
    reasons = ", ".join(f"{reason} ({count})" for reason, count in Counter(made.left_out.values()).items())
    typer.echo(
        f"Wrote {len(made.included)} results to {target}. Only their records are there for: {reasons}."
    )
    if code := [path for path in made.to_rerun if path.startswith(f"{CODE}/")]:
        typer.echo(f"It holds this code of yours, so read that for secrets: {', '.join(code)}.")
    for reason, option in (
        (exporting.MAY_HOLD_PICTURES, "--faces"),
        (exporting.NAMES_A_PATH, "--paths"),
        (exporting.NAMES_IMAGES, "--private"),
        (exporting.IGNORED_BY_GIT, "--private"),
    ):
        if withheld := [path for path, why in made.left_out.items() if why == reason]:
            typer.echo(f"Left out, unless you give {option}: {', '.join(withheld)} ({reason}).")


def _folder_of(studies: list[str]) -> Path:
    """The folder of results that is named, or else that of the study whose files are named."""
    from wcst.engine.provenance.records import WORK

    if len(studies) == 1:
        for folder in (Path(studies[0]), Path("results", studies[0])):
            if (folder / "tables").is_dir() or (folder / WORK).is_dir():
                return folder
    return load(studies).folder
