"""Every finished job's results, kept by what it computed from. All studies share them.

`objects/` holds each file under its sha256, and `jobs/<action>/` the records of the job that made it.
"""

import contextlib
import os
import shutil
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from wcst.files import atomic, check_format, digest, read_json, sha256, write_json
from wcst.provenance.records import Record, source_hashes, standing

FORMAT = 1
_MARK = "wcst-store.json"
# An edit in place reaches every link to a file, so what people edit by hand is copied while it is small.
_ALWAYS_LINKED, _COPIED_UP_TO = (".safetensors", ".h5"), 1 << 20
Records = dict[str, Record]
"""Those of one job, by the role of each output."""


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

    def put(self, records: Records, files: Mapping[str, Path]) -> None:
        for role, record in records.items():
            _duplicate(files[role], self._object(record), record)
        for entry in self._entries(records):
            write_json(entry, records)

    def holds(self, records: Records) -> bool:
        return all(map(Path.exists, (*self._entries(records), *map(self._object, records.values()))))

    def candidates(self, action: str) -> Iterator[Records]:
        """There can be several, whose jobs loaded different code of the user's."""
        for entry in sorted((self.folder / "jobs" / action).glob("[!.]*.json")):
            with contextlib.suppress(OSError, ValueError):
                yield read_json(entry)

    def fetch(self, record: Record, target: Path) -> bool:
        """False if the file is not here, or is no longer what its record says."""
        stored = self._object(record)
        try:
            if sha256(stored) != record["sha256"]:
                return False
            _duplicate(stored, target, record)
        except FileNotFoundError:
            return False
        return True

    def unused(self, hashes: Container[str]) -> list[Path]:
        """The files that serve no result with one of these hashes."""
        found = [path for path in self.folder.glob("objects/??/[!.]*") if path.name not in hashes]
        for entry in self.folder.glob("jobs/*/[!.]*.json"):
            with contextlib.suppress(OSError, ValueError):
                if all(record["sha256"] in hashes for record in read_json(entry).values()):
                    continue
            found.append(entry)
        return found if is_store(self.folder) else []

    def _object(self, record: Record) -> Path:
        return self.folder / "objects" / record["sha256"][:2] / record["sha256"]

    def _entries(self, records: Records) -> list[Path]:
        record = next(iter(records.values()))
        return [
            self.folder / "jobs" / action_of(recipe, record) / f"{digest(recipe['loaded'])[:16]}.json"
            for recipe in (record, standing(record))
        ]


def _duplicate(source: Path, target: Path, record: Record) -> None:
    with atomic(target) as temporary:
        if record["path"].endswith(_ALWAYS_LINKED) or record["bytes"] > _COPIED_UP_TO:
            with contextlib.suppress(
                OSError
            ):  # The file system has no links, or the two are on different ones.
                os.link(source, temporary)
        if not temporary.exists():
            shutil.copy(source, temporary)
