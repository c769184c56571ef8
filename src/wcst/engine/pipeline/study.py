"""The study that a Snakefile runs: config.yaml, and whatever overrides it."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile

from wcst.config.load import merge, read_study, validate
from wcst.config.schema import Config
from wcst.engine.pipeline.command import STUDIES
from wcst.engine.provenance.paths import without_paths
from wcst.home import Home


def resolve(config: Mapping[str, Any], files: Sequence[Path], overrides: Mapping[str, Any]) -> Config:
    """`config` is Snakemake's reading of `files` and --config's `overrides`, or a Snakefile's own."""
    named = [Path(file) for file in json.loads(os.environ.get(STUDIES, "[]"))]
    defaults = Home.installed().folder / "config.yaml"
    theirs: dict[str, Any] = {}
    for content in (*map(load_configfile, files), overrides):
        theirs = merge(theirs, dict(content))
    if config in ({}, theirs):
        # Read again, since Snakemake's reader takes a repeated key, and 1e-5 for text.
        files = [defaults, *files, *named]
        layers = [*map(read_study, files), dict(overrides)]
    else:
        files = [defaults, *named]
        layers = [read_study(defaults), dict(config), *map(read_study, named)]
    merged: dict[str, Any] = {}
    for layer in layers:
        merged = merge(merged, layer)
    return validate(merged, files)


def portable(study: Config) -> dict[str, Any]:
    """Every key that a result depends on, with nothing of this machine."""
    return without_paths(study.model_dump(mode="json", exclude={"compute", "cluster"}))
