"""The commands that take a study: run, status, estimate, doctor, keep and clean."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wcst.cli.options import Studies
from wcst.errors import InputError
from wcst.home import Home
from wcst.progress import PROGRESS, QUIET

if TYPE_CHECKING:
    from wcst.config.schema import Config
    from wcst.engine.survey import Survey

StudiesOrFolder = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="STUDY…",
        help="paper (the default), demo, smoke, YAML files, or a folder such as results/demo, which "
        "stands for the settings that it last ran with. Later ones override.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--config", "-C", metavar="KEY=VALUE…", help="Override keys, as with Snakemake's --config."),
]
Snakefile = Annotated[
    Path | None, typer.Option("--snakefile", "-s", metavar="FILE", help="Your own, which uses wcst's rules.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", "-n", help="Say what would be done, and do nothing.")]


def load(studies: list[str] | None) -> "Config":
    from wcst.config.load import load_config, study_files

    return load_config(study_files(studies or [], Home.here()))


def _survey(
    studies: list[str] | None, snakefile: Path | None = None, assignments: list[str] | None = None
) -> "Survey":
    from wcst.engine.survey import survey_by_names

    if snakefile and not snakefile.is_file():
        raise InputError(f"--snakefile {snakefile} does not exist. Check the path.")
    names = studies or []
    # Snakemake's --config takes several words, of which all but the first arrive here as arguments.
    more_assignments = [word for word in names if assignments and "=" in word and not Path(word).exists()]
    names = [word for word in names if word not in more_assignments]
    return survey_by_names(names, snakefile, [*(assignments or []), *more_assignments])


def run(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="STUDY… [snakemake's arguments]",
            help="paper, rehearsal, demo, smoke or YAML files, then such as -n or --profile slurm. "
            "--verbose shows all that Snakemake says.",
        ),
    ],
) -> None:
    """Make what is missing or stale in a study, under results/ in this folder."""
    from wcst.engine.command import snakemake_command

    command, environment = snakemake_command([each for each in arguments if each != "--verbose"], Home.here())
    os.execve(command[0], command, environment | {QUIET: "" if "--verbose" in arguments else PROGRESS})


def status(
    studies: StudiesOrFolder = None,
    each_job: Annotated[
        bool,
        typer.Option("--all", help="List every job, where similar ones are otherwise shown as one line."),
    ] = False,
    snakefile: Snakefile = None,
    assignments: Assignments = None,
) -> None:
    """Say what is stale, and why."""
    found = _survey(studies, snakefile, assignments)
    from wcst.engine.staleness.status import describe

    found.require_sources()
    typer.echo("\n".join(describe(found.study.folder, found.jobs, found.stale, each_job)))


def estimate(
    studies: StudiesOrFolder = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the counts alone, and time nothing.")
    ] = False,
    assignments: Assignments = None,
) -> None:
    """Count a study's jobs, images and disk space, and time its models on this machine."""
    found = _survey(studies, assignments=assignments)
    from wcst.engine.estimate.table import counts, describe

    if as_json:
        typer.echo(json.dumps(counts(found.work, found.stale), indent=1))
        return
    typer.echo("Timing each model on this machine…", err=True)
    typer.echo(describe(found.study, found.work, found.stale))


def doctor(
    studies: Studies = None,
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as slurm: try a compute node, in one job.")
    ] = None,
) -> None:
    """Try this machine or cluster in a few minutes, and say how long a study will take and what to set."""
    found = _survey(studies)
    from wcst.doctor.checkup import check_up

    typer.echo(f"Trying the study's models {'in a job' if profile else 'here'}…", err=True)
    is_local = profile in ("local", "profiles/local")
    findings = check_up(found, studies or ["paper"], None if is_local else profile)
    typer.echo("\n".join(map(str, findings)))
    if any(finding.grade == "FAILS" for finding in findings):
        raise typer.Exit(1)


def keep(
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="Why the change is harmless, for the records.")
    ] = "",
    studies: StudiesOrFolder = None,
    sources: Annotated[bool, typer.Option("--sources", help="Also pass over a changed source.")] = False,
    dry_run: DryRun = False,
    snakefile: Snakefile = None,
    assignments: Assignments = None,
) -> None:
    """Keep trained models and measurements after a change that you know is harmless."""
    if not reason.strip() and not dry_run:
        raise InputError("--reason is missing or empty. Say why the change is harmless.")
    found = _survey(studies, snakefile, assignments)
    from wcst.engine.staleness.fingerprint import Fingerprints
    from wcst.engine.staleness.keep import keep

    kept = keep(found.jobs, Fingerprints(Home.installed()), reason, sources)
    verb = "would pass" if dry_run else "passed"
    for change, count in Counter(change for changes in kept.changes.values() for change in changes).items():
        jobs = "1 job" if count == 1 else f"{count} jobs"
        typer.echo(f"{verb} over: {change} ({jobs})")
    if dry_run:
        typer.echo(f"Would keep the results of {len(kept.changes)} jobs.")
        return
    found.recover()
    kept.write()
    left = len(_survey(studies, snakefile, assignments).stale)
    typer.echo(
        f"Kept the results of {len(kept.changes)} jobs, as their records say. {left} jobs are left to run."
    )


def clean(studies: Studies = None, dry_run: DryRun = False) -> None:
    """Free what no study in this folder uses: earlier results in the store, and those that were set aside."""
    from wcst.engine.provenance.clean import free, unused

    found = unused(Path("results"), Path(load(studies).compute.store) if studies else None)
    if not dry_run:
        free(found)
    typer.echo(
        f"{'Would free' if dry_run else 'Freed'} {found.bytes / 1e6:,.1f} MB in {len(found.files):,} files."
    )
