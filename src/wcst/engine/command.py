"""The command line by which `wcst run` hands a study to Snakemake, from any folder."""

import json
import os
import sys
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from wcst.config.load import load_config, merge, study_files
from wcst.config.reader import read_yaml
from wcst.config.schema import Config
from wcst.errors import InputError
from wcst.home import Home

STUDIES = "WCST_STUDIES"
"""The variable that names the study's files to the rules. Snakemake cannot read all that YAML allows."""


def snakemake_command(arguments: list[str], home: Home) -> tuple[list[str], dict[str, str]]:
    """The command and its environment. `arguments` are studies, and then Snakemake's own arguments."""
    studies = list(takewhile(_is_study, arguments))
    if not studies:
        raise InputError("Name a study before Snakemake's arguments, as in `wcst run demo -n`.")
    flags = _with_profile(arguments[len(studies) :], home)
    if any(flag.startswith("--configfile") for flag in flags):
        raise InputError("Name every config file as a study, as in `wcst run demo my.yaml`.")
    files = study_files(studies, home)

    # Two mistakes are looked for now, so that each gets one line of ours and none of Snakemake's.
    is_the_whole_study = {"--config", "-C", "--snakefile", "-s"}.isdisjoint(
        flag.partition("=")[0] for flag in flags
    )
    if is_the_whole_study:
        load_config(files)
    Path(".snakemake").mkdir(exist_ok=True)

    command = [sys.executable, "-m", "snakemake", "--snakefile", str(home.folder / "Snakefile")]
    command += ["--workflow-profile", str(home.folder / "profiles/default"), *flags]
    return command, os.environ | {STUDIES: json.dumps([str(file.absolute()) for file in files[1:]])}


def read_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """The keys that `--config KEY=VALUE …` sets. Each value is read as it would be in a study's file."""
    overrides: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not key or not equals:
            raise InputError(f"--config {assignment}: give a key and a value, as in --config 'seeds=[0, 1]'.")
        try:
            overrides = merge(overrides, read_yaml(f"{json.dumps(key)}: {value}", Config))
        except YAMLError:
            raise InputError(f"--config {assignment}: the value cannot be read as YAML. Mend it.") from None
    return overrides


def _is_study(argument: str) -> bool:
    path = Path(argument)
    is_result = "results" in path.parts[:-1] and path.suffix not in (".yaml", ".yml", "")
    return not argument.startswith("-") and not is_result


def _with_profile(flags: list[str], home: Home) -> list[str]:
    """The flags with the local profile unless they name one, and with the path of a built-in profile."""
    words: list[str] = []
    for flag in flags:
        words += flag.split("=", 1) if flag.startswith("--profile=") else [flag]
    if "--profile" not in words:
        words = ["--profile", "local", *words]
    for index in range(1, len(words)):
        if words[index - 1] == "--profile":
            words[index] = _profile_path(words[index], home)
    return words


def _profile_path(name: str, home: Home) -> str:
    built_in = home.folder / "profiles" / name.removeprefix("profiles/")
    is_users_own = Path(name, "config.yaml").is_file()
    return str(built_in) if built_in.is_dir() and not is_users_own else name
