"""The hash of a source's contents, whether it is a file or a folder."""

import contextlib
import time
from pathlib import Path

from wcst.data.folders import files_under
from wcst.files import digest, read_json, sha256, write_json

_CACHE = Path(".snakemake/wcst")
_IMAGES = ("", ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_SETTLED_SECONDS = 2  # A file changed this recently could change again within one tick of its clock.


def hash_source(path: Path, role: str) -> str:
    """A folder of `images` may also hold the study and its results, so only its images count."""
    files = files_under(path) if path.is_dir() else [path]
    if role == "images":
        results = Path("results").resolve()
        inside = results.is_relative_to(path.resolve())
        files = [file for file in files if file.suffix.lower() in _IMAGES]
        files = [file for file in files if not (inside and file.absolute().is_relative_to(results))]
    stats = [file.stat() for file in files]
    signature = digest(
        [(str(f), s.st_size, s.st_mtime_ns, s.st_ctime_ns) for f, s in zip(files, stats, strict=True)]
    )
    cache = _CACHE / f"{digest(str(path))[:16]}.json"
    with contextlib.suppress(OSError, ValueError, KeyError):
        return read_json(cache)[signature]
    if path.is_dir():
        found = digest({file.relative_to(path).as_posix(): sha256(file) for file in files})
    else:
        found = sha256(path)
    if all(time.time() - stat.st_ctime > _SETTLED_SECONDS for stat in stats):
        with contextlib.suppress(OSError):
            write_json(cache, {signature: found})
    return found
