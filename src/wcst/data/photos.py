"""Turning image files and their labels into a data set, one file at a time."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from wcst.data.dataset import write_cues
from wcst.data.decode import UnreadableImage, copy_id, decode_image
from wcst.data.images import write_images
from wcst.errors import InputError
from wcst.progress import Progress

UNREADABLE = "not a readable image"


class Photo(NamedTuple):
    source: str
    content: bytes
    cues: Mapping[str, Any]


class Skipped(NamedTuple):
    source: str
    reason: str


def prepare_photos(files: Iterable[Photo | Skipped], origin: Path, folder: Path, size: int) -> None:
    """Store each distinct picture once. The table keeps every copy, since their labels may differ."""
    rows, skipped = [], []
    stored: dict[int, int] = {}
    progress = Progress("files")
    with write_images(folder / "images.h5", size) as writer:
        for count, file in enumerate(files):
            progress.at(count)
            if isinstance(file, Skipped):
                skipped.append(file)
                continue
            try:
                picture = copy_id(file.content)
                if picture not in stored:
                    writer.append(decode_image(file.content, size)[None])
                    stored[picture] = writer.count - 1
            except UnreadableImage:
                skipped.append(Skipped(file.source, UNREADABLE))
                continue
            rows.append({"source": file.source, "row": stored[picture], "picture": picture, **file.cues})
        if not rows:
            first = f" The first, {skipped[0].source}: {skipped[0].reason}." if skipped else ""
            raise InputError(f"{origin}: none of its {len(skipped)} files is usable.{first} Check the path.")
    write_cues(folder, pd.DataFrame(rows), skipped)
