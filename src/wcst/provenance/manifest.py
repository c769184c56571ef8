"""An export's own list of what it holds, and of what it leaves out and why."""

from pathlib import Path

from wcst.errors import InputError
from wcst.files import check_format, read_json, write_json

FORMAT = 1
MANIFEST, CRATE = "wcst-export.json", "ro-crate-metadata.json"


def write_manifest(root: Path, included: list[str], left_out: dict[str, str]) -> None:
    write_json(root / MANIFEST, {"format": FORMAT, "included": included, "left_out": left_out})


def read_manifest(root: Path) -> tuple[list[str], dict[str, str]]:
    """Both are empty for a folder that is no export."""
    path = root / MANIFEST
    if not path.is_file():
        return [], {}
    try:
        content = read_json(path)
        found, included, left_out = int(content["format"]), content["included"], content["left_out"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged. Export the study again.") from None
    check_format(path, found, FORMAT)
    return included, left_out
