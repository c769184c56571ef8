"""Handing a study to Snakemake, from any folder."""

import json
import os
import sys
from itertools import takewhile
from pathlib import Path

from wcst.config.load import load_config, study_files
from wcst.errors import InputError
from wcst.home import Home

STUDIES = "WCST_STUDIES"
"""The variable that names the study's files, since Snakemake cannot read all that YAML allows."""


def snakemake_command(arguments: list[str], home: Home) -> tuple[list[str], dict[str, str]]:
    """The command and its environment, for `wcst run`'s arguments."""
    studies = list(takewhile(_is_study, arguments))
    if not studies:
        raise InputError("Name a study before Snakemake's arguments, as in `wcst run demo -n`.")
    flags = [
        part
        for argument in arguments[len(studies) :]
        for part in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    if any(flag.startswith("--configfile") for flag in flags):
        raise InputError("Name every config file as a study, as in `wcst run demo my.yaml`.")
    files = study_files(studies, home)
    if not {"--config", "-C", "--snakefile", "-s"} & set(flags):
        load_config(files)  # Now, so that a mistake gets its one line and none of Snakemake's.

    if "--profile" not in flags:
        flags = ["--profile", "local", *flags]
    for place in (place + 1 for place, flag in enumerate(flags[:-1]) if flag == "--profile"):
        built_in = home.folder / "profiles" / flags[place].removeprefix("profiles/")
        if not Path(flags[place], "config.yaml").is_file() and built_in.is_dir():
            flags[place] = str(built_in)
    Path(".snakemake").mkdir(exist_ok=True)  # Likewise for a folder that cannot be written to.
    command = [
        *(sys.executable, "-m", "snakemake", "--snakefile", str(home.folder / "Snakefile")),
        *("--workflow-profile", str(home.folder / "profiles/default")),
        *flags,
    ]
    return command, os.environ | {STUDIES: json.dumps([str(file.absolute()) for file in files[1:]])}


def _is_study(argument: str) -> bool:
    is_result = "results" in Path(argument).parts[:-1] and Path(argument).suffix not in (".yaml", ".yml", "")
    return not argument.startswith("-") and not is_result
