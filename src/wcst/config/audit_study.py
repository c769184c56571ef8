"""The study file that `wcst audit` writes for a model."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from wcst.auditing.inputs.files import image_files
from wcst.auditing.inputs.listing import list_pictures
from wcst.auditing.inputs.subject import in_files
from wcst.auditing.inputs.tree import NoPictures
from wcst.auditing.predictions.answers import check_threshold_fits
from wcst.auditing.settings import Layout
from wcst.config.load import merge, read_study, validate
from wcst.config.subject import USUAL_SIDE
from wcst.errors import InputError
from wcst.files import atomic, digest
from wcst.home import Home
from wcst.networks.loading.spec import ModelSpec

_MARK = "# Written by `wcst audit`, which replaces it unless it was edited: "


def write_audit_study(
    path: Path,
    table: Path | None,
    images: Path,
    layout: Layout,
    model: ModelSpec,
    more: dict[str, Any],
    home: Home,
    force: bool,
) -> None:
    """Check the data and the settings first. `more` are further keys of the study."""
    if path.exists() and not force and not _is_unedited(path):
        raise InputError(
            f"{path} exists, and is not as `wcst audit` left it. Run it with `wcst run {path}`, choose "
            "another --name, or overwrite it with --force."
        )
    if model.weights and not Path(model.weights).exists():
        raise InputError(f"--weights {model.weights} does not exist. Give the path of the model's weights.")
    if table is None and Path.cwd().is_relative_to(images.resolve()):
        raise InputError(f"The results would lie among the images in {images}. Run from a folder outside it.")
    chosen = more.get("audit", {})
    if isinstance(masks := chosen.get("subject"), str) and Path(masks).resolve().is_relative_to(
        images.resolve()
    ):
        raise InputError(
            f"The masks in {masks} lie among the images in {images}. Move them beside that folder."
        )
    try:
        rows = list_pictures(table, images, layout, chosen.get("classes"), bool(model.transform)).rows
    except NoPictures:  # The user's code may teach Pillow their format. It is slow to import, so only now.
        sys.path.append(str(Path.cwd()))
        rows = image_files(table, images, layout, chosen.get("classes"), model).listed.rows
    if isinstance(masks, str):
        in_files(Path(masks).expanduser(), rows["file"].tolist())
    if "label" in rows:
        check_threshold_fits(chosen.get("threshold"), rows["label"].nunique())
    audit = {
        "model": _given(model),
        "table": table and str(table),
        "images": str(images),
        "columns": _given(layout),
    }
    study = merge({"name": path.stem, "audit": {key: value for key, value in audit.items() if value}}, more)
    study["image_size"] = min(max(*model.size, 8), 1024) if model.size else USUAL_SIDE
    validate(merge(read_study(home.folder / "config.yaml"), study))
    text = (
        f"# Run it from the folder that it is in: wcst run {path}\n"
        "# wcst's config.yaml has the other keys of `audit`. Here image_size only sizes a cluster's "
        "requests.\n"
    ) + yaml.safe_dump(study, sort_keys=False, allow_unicode=True)
    with atomic(path) as temporary:
        temporary.write_text(f"{_MARK}{digest(text)[:8]}\n{text}", encoding="utf-8")


def _given(settings: Layout | ModelSpec) -> dict[str, Any]:
    return {key: value for key, value in asdict(settings).items() if value}


def _is_unedited(path: Path) -> bool:
    first, _, text = path.read_text(encoding="utf-8", errors="replace").partition("\n")
    return first == f"{_MARK}{digest(text)[:8]}"
