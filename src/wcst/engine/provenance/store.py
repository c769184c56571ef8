"""Every finished job's results, kept by what it computed from. All studies share them.

`jobs/<action>/` holds each job's records, and `objects/` a copy of each file under its sha256. A large file
is not held twice: while it is some study's result, `places/` only says where. Nothing is ever linked, since
saving over one link would change the others.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from wcst.engine.provenance.records import Record, effective_recipe, source_hashes
from wcst.files import atomic, check_format, digest, read_json, sha256, write_json

FORMAT = 2
COPIED_UP_TO = 8 << 20
"""The size in bytes above which the store notes where a file is, and keeps no copy."""
Records = dict[str, Record]
"""The records of one job, by the role of each output."""

_MARK = "wcst-store.json"
# The store's folder may hold other things too, so its own files are told by their names.
_OBJECT = re.compile(r"objects/([0-9a-f]{2})/(?P<hash>\1[0-9a-f]{62})")
_PLACE = re.compile(r"places/(?P<hash>[0-9a-f]{64})/[0-9a-f]{16}\.json")
_ENTRY = re.compile(r"jobs/[0-9a-f]{32}/[0-9a-f]{16}\.json")


class _Altered(Exception):
    """A file is no longer what its record says."""


def is_store(folder: Path) -> bool:
    return (folder / _MARK).is_file()


def action_of(record: Record, recipe: Record | None = None) -> str:
    """The hash under which the store keeps a job: of its code, its settings and all that it reads.

    Unlike a key, it has the inputs' contents and not their keys. So a job is found again after any change
    upstream that gave the same bytes. `recipe` is one that the record was kept for.
    """
    recipe = recipe or record
    inputs = [[used["role"], used["sha256"]] for used in (*record["inputs"], *record["outside"])]
    inputs.sort(key=lambda role_and_hash: role_and_hash[0])
    # A figure has its key written into it, so under another key it is another file.
    stamp = recipe["key"] if record["path"].startswith("figures/") else None
    return digest([recipe["code"], recipe["settings"], source_hashes(recipe), inputs, stamp])[:32]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if is_store(folder):
            check_format(folder, read_json(folder / _MARK)["format"], FORMAT)

    def create(self) -> None:
        write_json(self.folder / _MARK, {"format": FORMAT})

    def put(self, records: Records, files: Mapping[str, Path], to_be_replaced: bool = False) -> None:
        """Keep one job's results. Files that are `to_be_replaced` are copied whatever their size."""
        for role, record in records.items():
            if record["bytes"] > COPIED_UP_TO and not to_be_replaced:
                self._note_place(record, files[role])
            elif not self._holds(record):
                _copy(files[role], self._object(record))
        for entry in self._entries(records):
            if _read_entry(entry) != records:
                write_json(entry, records)

    def candidates(self, action: str) -> Iterator[Records]:
        """The jobs kept under an action. They differ in the code or files of the user's that they loaded."""
        entries = sorted((self.folder / "jobs" / action).glob("[!.]*.json"))
        return filter(None, map(_read_entry, entries))

    def fetch(self, record: Record, target: Path) -> bool:
        """Copy a result to `target`. False if no file that the store knows of is still as its record says."""
        for source in (self._object(record), *self._places(record)):
            try:
                _copy(source, target, record["sha256"])
            except (FileNotFoundError, _Altered):
                continue
            except PermissionError as error:
                if error.filename == str(source):  # It is another user's result.
                    continue
                raise
            if record["bytes"] > COPIED_UP_TO:
                self._note_place(record, target)
                self._object(record).unlink(missing_ok=True)
            return True
        return False

    def separate(self, result: Path, record: Record) -> None:
        """Give a result bytes of its own. A store of format 1 made it a hard link to its object."""
        stored = self._object(record)
        if stored.exists() and stored.samefile(result):
            if record["bytes"] <= COPIED_UP_TO:
                _copy(stored, stored)
            else:
                self._note_place(record, result)
                stored.unlink()
        if result.stat().st_nlink > 1:
            _copy(result, result)

    def unused(self, hashes: Container[str]) -> list[Path]:
        """The store's own files that serve no result with one of these hashes."""
        if not is_store(self.folder):
            return []
        return [
            path for path in self.folder.glob("*/*/*") if path.is_file() and self._is_unused(path, hashes)
        ]

    def _is_unused(self, path: Path, hashes: Container[str]) -> bool:
        name = path.relative_to(self.folder).as_posix()
        if match := _OBJECT.fullmatch(name) or _PLACE.fullmatch(name):
            return match["hash"] not in hashes
        if _ENTRY.fullmatch(name):
            records = _read_entry(path)
            return not records or any(record["sha256"] not in hashes for record in records.values())
        return False

    def _object(self, record: Record) -> Path:
        return self.folder / "objects" / record["sha256"][:2] / record["sha256"]

    def _holds(self, record: Record) -> bool:
        """Whether the store has a sound copy. Reading one is much quicker than writing it to disk again."""
        try:
            return sha256(self._object(record)) == record["sha256"]
        except OSError:
            return False

    def _note_place(self, record: Record, file: Path) -> None:
        # The path is told from the store's folder, so that the two can move together.
        place = os.path.relpath(file.resolve(), self.folder.resolve())
        write_json(self.folder / "places" / record["sha256"] / f"{digest(place)[:16]}.json", place)

    def _places(self, record: Record) -> Iterator[Path]:
        for note in sorted((self.folder / "places" / record["sha256"]).glob("[!.]*.json")):
            with contextlib.suppress(OSError, ValueError):
                yield self.folder / read_json(note)

    def _entries(self, records: Records) -> set[Path]:
        """Where a job's records go: under the recipe that made it, and under the one that it counts as."""
        record = next(iter(records.values()))
        return {
            self.folder / "jobs" / action_of(record, recipe) / f"{digest(recipe['loaded'])[:16]}.json"
            for recipe in (record, effective_recipe(record))
        }


def _read_entry(entry: Path) -> Records | None:
    try:
        return read_json(entry)
    except (OSError, ValueError):
        return None


def _copy(source: Path, target: Path, expected_hash: str | None = None) -> None:
    with atomic(target) as temporary:
        shutil.copy(source, temporary)
        # The copy is checked and not the source, which someone may be writing to.
        if expected_hash and sha256(temporary) != expected_hash:
            raise _Altered
