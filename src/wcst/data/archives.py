"""The files in an archive, a folder, or a folder of archives. Nothing is ever unpacked to disk."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from wcst.data.folders import files_under
from wcst.errors import InputError

_ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_MOST_BYTES = 64 << 20  # A longer member is cut here, so it cannot fill the memory and will not decode.


def members(source: Path) -> Iterator[tuple[str, bytes]]:
    """Each file's base name and content."""
    for path in files_under(source) if source.is_dir() else [source]:
        if path == source or path.name.lower().endswith(_ARCHIVES):
            for name, content in _archive_members(path):
                yield name.replace("\\", "/").rpartition("/")[2], content
        else:
            with path.open("rb") as file:
                yield path.name, file.read(_MOST_BYTES)


def _archive_members(path: Path) -> Iterator[tuple[str, bytes]]:
    try:
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
        yield from _zip_members(path) if is_zip else _tar_members(path)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError) as error:
        reason = str(error).splitlines()[0].rstrip(":")
        raise InputError(
            f"{path} is cut off, or is no tar or zip archive ({reason}). Copy or download it again."
        ) from error


def _zip_members(path: Path) -> Iterator[tuple[str, bytes]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.flag_bits & 1:
                raise InputError(f"{path} has a password. Unpack it and name the folder.")
            if not member.is_dir():
                with archive.open(member) as file:
                    yield member.filename, file.read(_MOST_BYTES)


def _tar_members(path: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if member.isfile() and (file := archive.extractfile(member)):
                yield member.name, file.read(_MOST_BYTES)
        # tarfile takes a cut between two members for the end, and stops before gzip's checksum.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(_MOST_BYTES)[: tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError("its end marker is missing")
