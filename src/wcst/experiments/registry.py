"""Finding the experiments: each is a folder of this package that has a `settings.py`."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

_FOLDERS = sorted(path.parent.name for path in Path(__file__).parent.glob("*/settings.py"))

# The others build on the preference test. Solutions are trained for the experiments that ask for them.
EXPERIMENTS = ("preference", *(name for name in _FOLDERS if name not in ("preference", "solutions")))
"""The names that `run.experiments` can list."""


def settings_class(experiment: str) -> Any:
    """The dataclass of an experiment's section of the config."""
    return importlib.import_module(f"wcst.experiments.{experiment}.settings").Settings


def sections_read_by(experiments: Iterable[str]) -> list[str]:
    """Their own sections of the config, and the shared ones that each names in `also_reads`."""
    sections = []
    for experiment in experiments:
        sections += [experiment, *settings_class(experiment).also_reads]
    return list(dict.fromkeys(sections))


PROBES = tuple(name for name in EXPERIMENTS if "probes" in settings_class(name).also_reads)
"""The experiments on the model that the section `probes` names."""
FURTHER = tuple(name for name in EXPERIMENTS if "further" in settings_class(name).also_reads)
"""Those on the model that the section `further` names."""
