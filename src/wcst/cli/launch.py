"""Handing a study to Snakemake, from any folder."""

import os
import sys
from itertools import takewhile
from pathlib import Path

from wcst.config.load import load_config, read_study, study_files
from wcst.errors import InputError
from wcst.files import digest, write_json
from wcst.home import Home


def launch(arguments: list[str], home: Home) -> None:
    studies = list(takewhile(lambda argument: not argument.startswith("-"), arguments))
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
    if not {"--config", "-C"} & set(flags):
        load_config(files)  # Now, so that a mistake gets its one line and none of Snakemake's.

    if "--profile" not in flags:
        flags = ["--profile", "local", *flags]
    for place in (place + 1 for place, flag in enumerate(flags[:-1]) if flag == "--profile"):
        built_in = home.folder / "profiles" / flags[place].removeprefix("profiles/")
        if not Path(flags[place], "config.yaml").is_file() and built_in.is_dir():
            flags[place] = str(built_in)
    command = [
        *(sys.executable, "-m", "snakemake", "--configfile", *(str(_readable(file)) for file in files)),
        *("--snakefile", str(home.folder / "Snakefile")),
        *("--workflow-profile", str(home.folder / "profiles/default")),
        *flags,
    ]
    os.execv(command[0], command)


def _readable(study: Path) -> Path:
    """The file, or a plain copy of one that Snakemake could not read: empty, or not in UTF-8."""
    content = read_study(study)
    try:
        study.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        pass
    else:
        if content:
            return study
    copy = Path("results/.cache", f"{digest(content)[:16]}-{study.stem}.json")
    write_json(copy, content)
    return copy
