"""Running a script by hand, for a debugger or a profiler, from the record of one of its results.

    python -m pdb workflow/scripts/train.py results/demo/runs/dsprites/all/vit/seed0/accuracy.csv

The script runs in that very process, with the code as it is now and the settings and inputs of the record.
It writes under the study's `.work/alone/`, so the result, its record and the store stay as they are.
"""

import argparse
import sys
from pathlib import Path
from typing import Any

from wcst.engine.provenance.chain import locate
from wcst.engine.provenance.records import FORMAT, WORK, Record
from wcst.engine.staleness.fingerprint import SCRIPT
from wcst.engine.staleness.sources import parse_given_sources, sources_of_record
from wcst.errors import InputError


def task_from_command_line() -> dict[str, Any]:
    """The fields of its `Task`."""
    parser = argparse.ArgumentParser(
        description="Run this script again as it ran for one result, which stays."
    )
    parser.add_argument("result", type=Path, help="a file that this script has made")
    parser.add_argument(
        "--source", action="append", default=[], metavar="KEY=PATH", help="where a source is, if it has moved"
    )
    arguments = parser.parse_args()
    try:
        found = locate(arguments.result)
        _check_script(found.record, Path(sys.argv[0]))
        task = _task_of(found.root, found.record, parse_given_sources(arguments.source))
        for output in task["outputs"].values():
            output.parent.mkdir(parents=True, exist_ok=True)
            print(f"writing {output}", file=sys.stderr)
    except (InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    sys.path.insert(0, str(Path.cwd()))  # The user's own model may be here.
    return task


def _check_script(record: Record, script: Path) -> None:
    maker = record["modules"][0] if record["modules"] else ""
    if not maker.startswith(SCRIPT):
        raise InputError(
            f"No script of wcst's made {record['path']}. Force its rule with -R {record['rule']}."
        )
    if record["format"] < FORMAT:
        raise InputError(f"An earlier release made {record['path']}. Make it again with -R {record['rule']}.")
    if maker != SCRIPT + script.stem:
        other = script.with_stem(maker.removeprefix(SCRIPT))
        raise InputError(f"{record['path']} was not made by this script. Run {other} for it.")


def _task_of(root: Path, record: Record, given_sources: dict[str, str]) -> dict[str, Any]:
    inputs: dict[str, list[Path]] = {}
    for folder, files in ((root, record["inputs"]), (Path(), record["outside"])):
        for used in files:
            path = folder / used["path"]
            if not path.exists():
                raise InputError(
                    f"The input {path} is missing. Have the study make it, by naming it as a target."
                )
            inputs.setdefault(used["role"], []).append(path)

    scratch = root / WORK / "alone"
    outputs = {role: scratch / path for role, path in record["outputs"].items()}
    if not all(path.resolve().is_relative_to(scratch.resolve()) for path in outputs.values()):
        raise InputError(f"The record of {root / record['path']} names a file outside its study.")

    sources = sources_of_record(root, record, given_sources)
    return {
        "key": record["key"],
        "title": f"{record['rule']} {record['job']}",
        "settings": record["settings"] | {"hub": record.get("hub")},
        "inputs": inputs,
        "outputs": outputs,
        "sources": {role: Path(source.path).expanduser() for role, source in sources.items()},
        "device": "cpu" if record["device"] == "cpu" else "auto",
        "threads": record["threads"],
    }
