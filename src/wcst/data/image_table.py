"""Finding the image file that each row of a user's table names."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from wcst.data.decode import has_picture_ending, picture_mode
from wcst.errors import InputError

MAX_FILES = 5_000_000


def locate_images(names: Iterable[Any], folder: Path | str) -> list[Path | None]:
    """The file that each name means, or None where there is none or it could be several.

    A name is a path from `folder`. It may differ in slashes, letter case or Unicode form, lack its extension
    or its leading folders, or begin with folders from elsewhere. A path that exists as written is taken as
    it is, even outside `folder`.
    """
    folder = Path(folder)
    return [None if file is None else folder / file for file in _Listing(folder).locate(names)]


def find_image_column(table: pd.DataFrame, folder: Path | str, path: Path | str) -> str:
    """The column that names images in `folder`. `path`, the table's file, is only for messages."""
    listing = _Listing(Path(folder))
    sample = table.iloc[:: max(len(table) // 500, 1)]
    found = {name: listing.locate(sample[name]) for name in sample}
    hits = {
        name: len({file for file in files if file and listing.is_image(file)})
        for name, files in found.items()
    }
    most = max(hits.values(), default=0)
    # Ids and ages match files named by number too, so names with an extension come first.
    named = [
        name for name in hits if hits[name] and any(has_picture_ending(str(cell)) for cell in sample[name])
    ]
    best = sorted(named or [name for name in hits if hits[name] > most / 2], key=lambda name: -hits[name])
    if not best:
        example = next(file for file in listing.files if listing.is_image(file))
        raise InputError(
            f"No column of {path} names the images in {folder}, such as {example!r}. "
            "Check the folder, or name the column with --image-column."
        )
    for other in best[1:]:
        differ = any(a and b and a != b for a, b in zip(found[best[0]], found[other], strict=True))
        if differ and hits[other] > hits[best[0]] / 2:
            raise InputError(
                f"{path}: both {best[0]!r} and {other!r} name images in {folder}. "
                "Choose one with --image-column."
            )
    return str(best[0])


class _Listing:
    """A folder's files, listed once, since a look-up for each row is slow on a network drive."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Give the folder that holds the images.")
        self.folder = folder
        self.files: dict[str, None] = {}
        # Under each ending of a path, with and without its extension.
        self.endings: dict[str, list[str]] = defaultdict(list)
        self.folders: set[str] = set()
        self._holds_images: dict[str, bool] = {}
        for file in _walk(folder, "", frozenset([folder.resolve()])):
            self.files[file] = None
            if len(self.files) > MAX_FILES:
                raise InputError(f"{folder} holds over {MAX_FILES:,} files. Give the images' own folder.")
            parts = _fold(file).split("/")
            self.folders.update(parts[:-1])
            if not self.is_image(file):
                continue
            for start in range(len(parts)):
                ending = "/".join(parts[start:])
                self.endings[ending].append(file)
                if "." in parts[-1]:
                    self.endings[ending.rpartition(".")[0]].append(file)
        if not self.endings:
            raise InputError(f"{folder} holds no JPEG, PNG or other images. Give the folder that does.")

    def is_image(self, file: str) -> bool:
        """By its ending. One that Pillow does not know is judged by the first file that has it."""
        if has_picture_ending(file):
            return True
        if not (ending := Path(file).suffix.lower()).removeprefix(".").isalpha():
            return picture_mode(self.folder / file) is not None
        if ending not in self._holds_images:
            self._holds_images[ending] = picture_mode(self.folder / file) is not None
        return self._holds_images[ending]

    def locate(self, names: Iterable[Any]) -> list[str | None]:
        texts = [_text(name) for name in names]
        matches = {text: self._match(text) for text in dict.fromkeys(texts) if text}
        doubtful = self._doubtful([match for match in matches.values() if match])
        files = {text: match[1] for text, match in matches.items() if match and match[0] not in doubtful}
        return [files.get(text) for text in texts]

    def _match(self, text: str) -> tuple[str, str] | None:
        """The leading folders that had to be dropped, and the file."""
        if text in self.files:
            return "", text
        slashed = text.replace("\\", "/")
        # os.path's test, unlike pathlib's, takes a name that is too long for an absent file.
        if slashed.startswith(("/", "../")) and os.path.isfile(self.folder / slashed):  # noqa: PTH113
            return "", slashed
        parts = [part for part in slashed.split("/") if part not in ("", ".")]
        for start in range(len(parts)):
            rest = "/".join(parts[start:])
            files = [rest] if rest in self.files else self.endings.get(_fold(rest), [])
            whole = [file for file in files if file.count("/") == rest.count("/")]
            # A name may have too many folders or too few. With both, it names another file.
            if whole or start:
                files = whole
            if files:
                return (_fold("/".join(parts[:start])), files[0]) if len(files) == 1 else None
        return None

    def _doubtful(self, matches: list[tuple[str, str]]) -> set[str]:
        """Dropped folders that told files apart: test/1.png is not the 1.png of the folder train."""
        own_names = {_fold(self.folder.resolve().name), _fold(self.folder.name)}
        dropped = {prefix: PurePosixPath(prefix) for prefix, _ in matches if prefix}
        own_parents = {path.parent for path in dropped.values() if path.name in own_names}
        foreign = {prefix for prefix, path in dropped.items() if path.name not in own_names}
        # A sibling of the images' folder, or a folder inside it, holds other files.
        doubtful = {
            prefix
            for prefix in foreign
            if dropped[prefix].parent in own_parents or dropped[prefix].name in self.folders
        }
        # So do two folders that lead to one file.
        claimed: dict[str, str] = {}
        for prefix, file in matches:
            if claimed.setdefault(file, prefix) != prefix:
                doubtful |= {prefix, claimed[file]} & foreign
        return doubtful


def _walk(folder: Path, prefix: str, above: frozenset[Path]) -> Iterator[str]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return  # Its images count as missing.
    for entry in entries:
        if entry.is_file():
            yield prefix + entry.name
        elif entry.is_dir() and not entry.name.startswith(".") and entry.name != "__MACOSX":
            real = Path(entry).resolve()
            if real not in above:  # A link can lead back up.
                yield from _walk(real, f"{prefix}{entry.name}/", above | {real})


def _text(name: Any) -> str:
    if isinstance(name, str):
        return name.strip()
    if pd.isna(name):
        return ""
    return str(int(name) if isinstance(name, float) and name.is_integer() else name)


def _fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
