"""What a Snakefile calls: reading its study, and from then on having its rules judged by their keys."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile

from wcst.config.load import load_config, merge, read_study, validate
from wcst.config.schema import Config
from wcst.engine.command import STUDIES, read_overrides
from wcst.engine.hooks import patches
from wcst.engine.hooks.hook import attach_hook, exiting_on_bad_input
from wcst.errors import InputError
from wcst.home import Home


def open_study(workflow: Any, config: dict[str, Any]) -> Config:
    """The checked study. From now on the workflow's rules, whoever wrote them, are judged by their keys."""
    with exiting_on_bad_input():
        patches.install()
        run = attach_hook(workflow).run
        if run.has_begun:  # Snakemake has started this process for a job.
            study = validate(run.handover.frozen.studies[len(run.studies)])
        else:
            study = _read_study(workflow, config)
    run.studies.append(study)
    if workflow.modifier.is_main_snakefile():  # A module's `config` may be its user's own.
        config.update(study.model_dump(mode="json"))
    return study


def fixed_outputs(rules: Any) -> Iterator[tuple[str, Any]]:
    """Each output of the rules so far that have no wildcards, after the name of its rule's file."""
    for proxy in rules._rules.values():
        if not proxy.rule.has_wildcards():
            yield from ((stage_of(proxy.rule), output) for output in proxy.output)


def stage_of(rule: Any) -> str:
    """The name of the file that a rule is in, such as `basin`."""
    return Path(str(rule.snakefile)).stem


def _read_study(workflow: Any, config: Mapping[str, Any]) -> Config:
    """config.yaml, overridden by Snakemake's config files, by the studies of `wcst run`, and by --config."""
    defaults = Home.installed().folder / "config.yaml"
    named_studies = [Path(file) for file in json.loads(os.environ.get(STUDIES, "[]"))]
    files = list(workflow.overwrite_configfiles or [])
    if config:  # A module without `config:` has none of the files that the main Snakefile names.
        files = [*(Path(file) for file in workflow.configfiles if file not in files), *files]

    as_snakemake_read = _merged([*map(load_configfile, files), workflow.config_settings.config])
    if config and config != as_snakemake_read:  # A user's Snakefile has put the study together itself.
        layers = [read_study(defaults), config, *map(read_study, named_studies)]
        return validate(_merged(layers), [defaults, *named_studies])
    # All is read again, since Snakemake takes a repeated key in silence, and 1e-5 and null for text.
    overrides = read_overrides(workflow.config_settings.config_args)
    return _load_blaming_overrides([defaults, *files, *named_studies], overrides)


def _load_blaming_overrides(files: Sequence[Path], overrides: dict[str, Any]) -> Config:
    """An error names the last file that sets its key. If --config has caused it, it names that instead."""
    try:
        return load_config(files, overrides)
    except InputError as error:
        if not overrides or str(error) == _problem_with(files):
            raise
        _, _, key_and_problem = str(error).partition(": ")
        raise InputError(f"--config: {key_and_problem}") from None


def _problem_with(files: Sequence[Path]) -> str | None:
    try:
        load_config(files)
    except InputError as error:
        return str(error)
    return None


def _merged(layers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        merged = merge(merged, dict(layer))
    return merged
