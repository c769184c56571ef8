"""UTKFace (Zhang, Song and Qi, 2017), whose labels are in its file names."""

import re
from pathlib import Path

from wcst.data.archives import members
from wcst.data.photos import Photo, Skipped, prepare_photos

GENDERS = ("male", "female")
ETHNICITIES = ("White", "Black", "Asian", "Indian", "Others")
# The timestamp is required: without it, a name that lacks a field would shift the others.
_NAME = re.compile(r"(\d{1,3})_([01])_([0-4])_\d+", re.ASCII)


def label(name: str, content: bytes) -> Photo | Skipped:
    fields = _NAME.match(name)
    if not fields:
        return Skipped(name, "no labels in the name")
    age, gender, ethnicity = map(int, fields.groups())
    return Photo(name, content, {"ethnicity": ETHNICITIES[ethnicity], "gender": GENDERS[gender], "age": age})


def prepare_utkface(source: Path, folder: Path, size: int) -> None:
    prepare_photos((label(name, content) for name, content in members(source)), source, folder, size)
