"""The commands that take a study: run, status, estimate and keep."""

from typing import TYPE_CHECKING, Annotated

import typer

from wcst.cli.options import Studies
from wcst.errors import InputError
from wcst.home import Home

if TYPE_CHECKING:
    from wcst.config.schema import Config


def load(studies: list[str] | None) -> "Config":
    from wcst.config.load import load_config, study_files

    return load_config(study_files(studies or [], Home.here()))


def run(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="STUDY… [snakemake's arguments]",
            help="paper, laptop, demo, smoke or YAML files, then such as -n or --profile slurm.",
        ),
    ],
) -> None:
    """Make what is missing or stale in a study, under results/ in this folder."""
    from wcst.cli.launch import launch

    launch(arguments, Home.here())


def status(
    studies: Studies = None,
    everything: Annotated[bool, typer.Option("--all", help="List each job, with nothing folded.")] = False,
) -> None:
    """Say what is stale, and why."""
    from wcst.cli.status import describe
    from wcst.pipeline.survey import survey

    found = survey(load(studies), Home.here())
    found.require_sources()
    typer.echo("\n".join(describe(found, everything)))


def estimate(studies: Studies = None) -> None:
    """Count a study's jobs, images and disk space, and time its models on this machine."""
    from wcst.cli.estimate import describe
    from wcst.pipeline.survey import survey

    config = load(studies)
    typer.echo(describe(config, survey(config, Home.here())))


def keep(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the change is harmless, for the records.")],
    studies: Studies = None,
    sources: Annotated[bool, typer.Option("--sources", help="Also pass over a changed source.")] = False,
) -> None:
    """Keep trained models and measurements after a change that you know is harmless."""
    from wcst.pipeline.keep import keep
    from wcst.pipeline.survey import survey

    if not reason.strip():
        raise InputError("--reason is empty. Say why the change is harmless.")
    config = load(studies)
    kept = keep(survey(config, Home.here()), reason, sources)
    for change in dict.fromkeys(change for changes in kept.values() for change in changes):
        typer.echo(f"passed over: {change}")
    left = survey(config, Home.here()).stale
    typer.echo(
        f"Kept the results of {len(kept)} jobs, as their records now say. {len(left)} jobs are left to run."
    )


COMMANDS = (status, estimate, keep)
