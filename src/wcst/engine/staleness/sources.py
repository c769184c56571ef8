"""The hash of a source's contents, whether it is a file or a folder."""

from pathlib import Path

from wcst.data.folders import files_under
from wcst.engine.provenance.records import recorded_source
from wcst.engine.staleness.hashes import remembered
from wcst.engine.staleness.params import Source
from wcst.errors import InputError
from wcst.files import digest, sha256

_OTHER_CHOICES = {
    "datasets.dsprites.source": ", `download` or `rendered`",
    "datasets.utkface.source": " or `download`",
}


def identify(source: Source, root: Path) -> dict[str, str]:
    """Its key, name and hash. The records stand in for one that is not on this machine."""
    name = Path(source.path).name
    if source.url and source.sha256:
        return {"key": source.key, "name": source.url, "sha256": source.sha256}
    if is_here(source):
        found = hash_source(source)
        if source.sha256 not in (None, found):
            key = f"{source.key.rpartition('.')[0]}.sha256"
            raise InputError(f"{key}: the checksum of {source.path} is {found}. Copy it again.")
        return {"key": source.key, "name": name, "sha256": found}
    if recorded := recorded_source(root, source.key, name):
        return recorded
    raise missing(source)


def is_here(source: Source) -> bool:
    paths = [source.path, *(source.listed_in or ())[:1]]
    return all(Path(str(path)).expanduser().exists() for path in paths)


def missing(source: Source) -> InputError:
    return InputError(
        f"{source.key}: {source.path} does not exist. "
        f"Give a path (from the folder that you run in){_OTHER_CHOICES.get(source.key, '')}."
    )


def hash_source(source: Source) -> str:
    path = Path(source.path).expanduser()
    if source.listed_in:
        from wcst.data.own import TableLayout, pictures_read  # Slow to import.

        table, layout = source.listed_in
        files = pictures_read(Path(table).expanduser(), path, TableLayout(**layout))
    elif path.is_dir():
        files = {file.relative_to(path).as_posix(): file for file in files_under(path)}
    else:
        files = {"": path}

    def compute() -> str:
        return (
            digest({name: _readable(file) for name, file in files.items()}) if path.is_dir() else sha256(path)
        )

    return remembered([source.key, str(path)], files, compute)


def _readable(file: Path) -> str | None:
    """None for a picture that the data set will skip."""
    try:
        return sha256(file)
    except PermissionError:
        return None
