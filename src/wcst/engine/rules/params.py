"""The slices of the config that a rule reads. A key outside its slices never makes it stale."""

from dataclasses import fields
from typing import Any

from wcst.config.schema import Config
from wcst.engine.rules.wildcards import ByJob, cues_by_slug
from wcst.engine.staleness.params import Setting


def section(study: Config, name: str, part: Any = None) -> dict[str, Any]:
    """A section of the config, or just the keys of `part`, one of the dataclasses in its `settings.py`."""
    keys = [field.name for field in fields(part)] if part else []
    return study.section(name, *keys)


def shard(study: Config, name: str) -> ByJob:
    """Which share of its section's measurements a job takes, and of how many."""
    count = study.settings_of(name).shard_count
    return lambda wildcards: Setting([int(wildcards.shard), count], f"{name}.shards")


def doublings(study: Config, of_preference_runs: bool = False) -> Setting:
    """How often a job that fails its control may train again."""
    count = study.preference_doublings if of_preference_runs else study.controls.doublings
    return Setting(count, "controls.doublings")


def cue_name(study: Config) -> ByJob:
    cues = cues_by_slug(study)
    return lambda wildcards: cues[wildcards.cue]
