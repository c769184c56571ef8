"""Sources, the files and folders that jobs read and no rule makes: where they are, and their hashes."""

from pathlib import Path

from wcst.data.folders import files_under
from wcst.engine.provenance.records import Record, last_places, recorded_source
from wcst.engine.staleness.hashes import remembered
from wcst.engine.staleness.params import Source
from wcst.errors import InputError
from wcst.files import digest, sha256

_OTHER_CHOICES = {
    "datasets.dsprites.source": ", `download` or `rendered`",
    "datasets.utkface.source": " or `download`",
}


def identify(source: Source, root: Path) -> dict[str, str]:
    """A source's config key, name and hash. For one that is not here, the records in `root` tell them."""
    if source.url and source.sha256:
        return {"key": source.key, "name": source.url, "sha256": source.sha256}
    name = Path(source.path).name
    if is_here(source):
        found = hash_source(source)
        if source.sha256 not in (None, found):
            section = source.key.rpartition(".")[0]
            raise InputError(f"{section}.sha256: the checksum of {source.path} is {found}. Copy it again.")
        return {"key": source.key, "name": name, "sha256": found}
    if recorded := recorded_source(root, source.key, name):
        return recorded
    raise missing(source)


def is_here(source: Source) -> bool:
    paths = [source.path]
    if source.listed_in:
        table, _ = source.listed_in
        paths.append(table)
    return all(Path(str(path)).expanduser().exists() for path in paths)


def missing(source: Source) -> InputError:
    return InputError(
        f"{source.key}: {source.path} does not exist. "
        f"Give a path (from the folder that you run in){_OTHER_CHOICES.get(source.key, '')}."
    )


def sources_of_record(root: Path, record: Record, given: dict[str, str]) -> dict[str, Source]:
    """Where a recorded job's sources are now, by role: at a `given` path, or where they last were.

    `given` names a source by its config key, as `wcst why` does, or by its role.
    """
    places = last_places(root)
    found = {}
    for role, source in record["sources"].items():
        key = source["key"]
        found[role] = Source(key, given.get(key) or given.get(role) or places.get(key) or source["name"])
        if not is_here(found[role]):
            raise InputError(f"The source {source['name']} is not found. Give --source {key}=PATH.")
    if "source" in found and "images" in found:  # A table, and the folder of the pictures that it lists.
        table = (found["source"].path, record["settings"]["data"])
        found["images"] = Source(found["images"].key, found["images"].path, listed_in=table)
    return found


def parse_given_sources(options: list[str]) -> dict[str, str]:
    """The paths that `--source KEY=PATH` gives, by key."""
    if any("=" not in option for option in options):
        raise InputError(
            "--source needs a key and a path, as in --source datasets.dsprites.source=sprites.npz."
        )
    return dict(option.split("=", 1) for option in options)


def hash_source(source: Source) -> str:
    path = Path(source.path).expanduser()
    subject = [source.key, str(path)]
    if not path.is_dir():
        return remembered(subject, {"": path}, lambda: sha256(path))
    files = _files_that_count(source, path)
    return remembered(
        subject, files, lambda: digest({name: _hash_if_readable(files[name]) for name in files})
    )


def _files_that_count(source: Source, folder: Path) -> dict[str, Path]:
    if not source.listed_in:
        return {file.relative_to(folder).as_posix(): file for file in files_under(folder)}
    from wcst.data.own import TableLayout, pictures_read  # Slow to import.

    table, layout = source.listed_in
    return pictures_read(Path(table).expanduser(), folder, TableLayout(**layout))


def _hash_if_readable(file: Path) -> str | None:
    try:
        return sha256(file)
    except PermissionError:  # The data set will skip this picture.
        return None
