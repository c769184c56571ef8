"""`mended.safetensors`, which an audit's folder holds only if a remedy helped.

A Snakemake rule must make every file that it declares, so no rule declares this one. It is a copy of the
weights that the remedy's own job made, with that job's record, so that `wcst verify` and `wcst why` treat it
as any other result.
"""

import itertools
import logging
import shutil
from pathlib import Path

from wcst.auditing.settings import MENDED
from wcst.csvfile import read_csv
from wcst.engine.provenance.records import DISPLACED, file_problem, read_record, record_path, written_record
from wcst.files import atomic, write_json


def deliver(results: Path) -> Path | None:
    """Make the file agree with the folder's tables/remedies.csv, and give its path if there is to be one."""
    remedies = read_csv(results / "tables/remedies.csv")
    helped = remedies.loc[remedies["helped"], "remedy"]
    target = results / MENDED
    if helped.empty:
        _withdraw(target)
        return None
    source = results / "audit" / helped.item() / "weights.safetensors"
    record = written_record(source) | {"path": MENDED}
    if file_problem(target, record):
        _withdraw(target)
        with atomic(target) as temporary:
            shutil.copyfile(source, temporary)
    write_json(record_path(target), record)
    return target


def _withdraw(target: Path) -> None:
    """Remove an earlier run's file. One that the user has put there or edited is set aside instead."""
    record = read_record(target)
    if target.exists() and (record is None or file_problem(target, record)):
        folder = target.parent / DISPLACED
        folder.mkdir(exist_ok=True)
        places = (folder / f"{target.stem}-{number}{target.suffix}" for number in itertools.count(1))
        place = target.rename(next(place for place in places if not place.exists()))
        logging.getLogger("wcst").warning(
            f"note: {target} was not as wcst had made it, so it is saved as {place}"
        )
    target.unlink(missing_ok=True)
    record_path(target).unlink(missing_ok=True)
