"""An export's own list of what it holds, and of what it leaves out and why."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from wcst.errors import InputError
from wcst.files import check_format, read_json, write_json

FORMAT = 2
MANIFEST = "wcst-export.json"
CRATE = "ro-crate-metadata.json"


@dataclass(frozen=True)
class Manifest:
    included: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    commits: list[str] = field(default_factory=list)
    """The commits at which its results were computed. Format 1 has neither this nor `to_rerun`."""
    to_rerun: dict[str, str] = field(default_factory=dict)
    """The sha256 of the study's file, and of each file that pins its environment."""


def write_manifest(root: Path, manifest: Manifest) -> None:
    write_json(root / MANIFEST, {"format": FORMAT, **asdict(manifest)})


def read_manifest(root: Path) -> Manifest:
    """The manifest of an export, or an empty one for any other folder."""
    path = root / MANIFEST
    if not path.is_file():
        return Manifest()
    try:
        content = read_json(path)
        check_format(path, int(content.pop("format")), FORMAT)
        return Manifest(content.pop("included"), content.pop("left_out"), **content)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged. Export the study again.") from None
