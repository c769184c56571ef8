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

from wcst.engine.provenance.records import Record, source_hashes, standing
from wcst.files import atomic, check_format, digest, read_json, sha256, write_json

FORMAT = 2
COPIED_UP_TO = 8 << 20
_MARK = "wcst-store.json"
# The store's folder may be one that holds other things too.
_OBJECT = re.compile(r"objects/([0-9a-f]{2})/(?P<hash>\1[0-9a-f]{62})")
_PLACE = re.compile(r"places/(?P<hash>[0-9a-f]{64})/[0-9a-f]{16}\.json")
_ENTRY = re.compile(r"jobs/[0-9a-f]{32}/[0-9a-f]{16}\.json")
Records = dict[str, Record]
"""Those of one job, by the role of each output."""


class _Altered(Exception):
    """A file is no longer what its record says."""


def is_store(folder: Path) -> bool:
    return (folder / _MARK).is_file()


def action_of(recipe: Record, record: Record) -> str:
    """A hash of a job's code, its settings and the contents, not the keys, of all that it reads."""
    read = [[used["role"], used["sha256"]] for used in (*record["inputs"], *record["outside"])]
    stamp = recipe["key"] if record["path"].startswith("figures/") else None  # It is drawn into them.
    by_role = sorted(read, key=lambda pair: pair[0])
    return digest([recipe["code"], recipe["settings"], source_hashes(recipe), by_role, stamp])[:32]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if is_store(folder):
            check_format(folder, read_json(folder / _MARK)["format"], FORMAT)

    def create(self) -> None:
        write_json(self.folder / _MARK, {"format": FORMAT})

    def put(self, records: Records, files: Mapping[str, Path], to_be_replaced: bool = False) -> None:
        """Files that are `to_be_replaced` are copied whatever their size."""
        for role, record in records.items():
            if to_be_replaced or record["bytes"] <= COPIED_UP_TO:
                _copy(files[role], self._object(record))
            else:
                self._note_place(record, files[role])
        for entry in self._entries(records):
            write_json(entry, records)

    def candidates(self, action: str) -> Iterator[Records]:
        """There can be several, whose jobs loaded different code or files of the user's."""
        for entry in sorted((self.folder / "jobs" / action).glob("[!.]*.json")):
            with contextlib.suppress(OSError, ValueError):
                yield read_json(entry)

    def fetch(self, record: Record, target: Path) -> bool:
        """False if no file that the store knows of is still what the record says."""
        for source in (self._object(record), *self._places(record)):
            try:
                _copy(source, target, record["sha256"])
            except (FileNotFoundError, _Altered):
                continue
            except PermissionError as error:
                if error.filename != str(source):  # Another user's result is simply not to be had.
                    raise
                continue
            if record["bytes"] > COPIED_UP_TO:
                self._note_place(record, target)
                self._object(record).unlink(missing_ok=True)
            return True
        return False

    def separate(self, result: Path, record: Record) -> None:
        """Give a result bytes of its own. A store of format 1 linked it to its object, and so to others."""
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
        found = []
        for path in self.folder.glob("*/*/*") if is_store(self.folder) else ():
            name = path.relative_to(self.folder).as_posix()
            if held := _OBJECT.fullmatch(name) or _PLACE.fullmatch(name):
                if held["hash"] not in hashes:
                    found.append(path)
            elif _ENTRY.fullmatch(name) and not _serves(path, hashes):
                found.append(path)
        return [path for path in found if path.is_file()]

    def _object(self, record: Record) -> Path:
        return self.folder / "objects" / record["sha256"][:2] / record["sha256"]

    def _note_place(self, record: Record, file: Path) -> None:
        """From the store's folder, so that the two can move together."""
        place = os.path.relpath(file.resolve(), self.folder.resolve())
        write_json(self.folder / "places" / record["sha256"] / f"{digest(place)[:16]}.json", place)

    def _places(self, record: Record) -> Iterator[Path]:
        for note in sorted((self.folder / "places" / record["sha256"]).glob("[!.]*.json")):
            with contextlib.suppress(OSError, ValueError):
                yield self.folder / read_json(note)

    def _entries(self, records: Records) -> list[Path]:
        record = next(iter(records.values()))
        return [
            self.folder / "jobs" / action_of(recipe, record) / f"{digest(recipe['loaded'])[:16]}.json"
            for recipe in (record, standing(record))
        ]


def _serves(entry: Path, hashes: Container[str]) -> bool:
    try:
        return all(record["sha256"] in hashes for record in read_json(entry).values())
    except (OSError, ValueError):
        return False


def _copy(source: Path, target: Path, expected_hash: str | None = None) -> None:
    with atomic(target) as temporary:
        shutil.copy(source, temporary)
        # The copy is checked and not the source, which someone may be writing to.
        if expected_hash and sha256(temporary) != expected_hash:
            raise _Altered
