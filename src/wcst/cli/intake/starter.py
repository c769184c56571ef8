"""The short, commented study that `wcst init` writes."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from wcst.cli.intake.inspection import Inspected, Request
from wcst.config.base import file_name
from wcst.config.load import load_config, merge, read_study, validate
from wcst.config.reader import read_yaml
from wcst.config.schema import Config
from wcst.cores import usable_cores
from wcst.errors import InputError
from wcst.files import atomic
from wcst.home import Home

_CORES_FOR_LAPTOP_SIZES = 8
_TEST_PICTURES = 1000
_NOT_SIZES = ("name", "seeds", "run", "datasets")


def check_name(name: str, home: Home) -> None:
    try:
        file_name(name)
    except ValueError as error:
        raise InputError(str(error)) from None
    if name == "paper" or (home.folder / "studies" / f"{name}.yaml").exists():
        raise InputError(f"{name} is a built-in study. Choose another name.")


def write_study(path: Path, request: Request, found: Inspected, home: Home) -> None:
    defaults = read_study(home.folder / "config.yaml")
    dataset = f"{path.stem}_table" if path.stem in defaults["datasets"] else path.stem
    scale, sizes = _sizes(home, len(found.cells.train))
    per_cell = None if scale == "paper" else max(2, _TEST_PICTURES // len(found.cells.train))
    about_sizes = f"# The {scale} study's sizes, chosen for this machine."
    if scale != "paper":
        about_sizes += " Delete them for the paper's."
    lines = [
        f"# Run this from the folder that it is in: wcst run {path}",
        "# Any key of wcst's config.yaml can be set here, or in a second file named after this one.",
        "extends: paper",
        f"name: {_flow(path.stem)}",
        "seeds: [0, 1, 2]",
        f"image_size: {sizes.pop('image_size', defaults['image_size'])}   # raise it for fine details",
        "run:",
        f"  datasets: {_flow([dataset])}",
        "  architectures: [ffnet, resnet20, vit]   # also a torchvision or timm name, or module:function",
        "  # experiments: [preference, balance]   # the quick answer; by default all run",
        "datasets:",
        f"  {_flow(dataset)}:",
        *(f"    {line}" for line in _dataset(request, found, per_cell)),
        "",
        about_sizes,
        *(f"{key}: {_flow(value)}" for key, value in sizes.items()),
    ]
    text = "\n".join(lines) + "\n"
    own = {key: value for key, value in read_yaml(text, Config).items() if key != "extends"}
    validate(merge(defaults, own))
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _dataset(request: Request, found: Inspected, per_cell: int | None) -> Iterator[str]:
    layout, cells = found.layout, found.cells
    yield f"source: {_flow(str(request.table or request.images))}"
    if request.table:
        yield f"images: {_flow(str(request.images))}"
    given = {
        "image_column": layout.image_column,
        "sheet": layout.sheet,
        "encoding": layout.encoding,
        "group": layout.group,
        "split": layout.split,
        "label": found.label,
    }
    yield from (f"{key}: {_flow(value)}" for key, value in given.items() if value)
    yield "cues:   # the order of a cue's classes decides which meet on the diagonal"
    for cue, column in layout.cues.items():
        rule: dict[str, Any] = {} if cue == column else {"column": column}
        if classes := cells.classes.get(cue):
            rule |= {"edges": classes.edges} if classes.edges else {"values": classes.names}
        yield f"  {_flow(cue)}: {_flow(rule)}"
    for cue, painted in found.painted.items():
        rule = {"paint": painted.paint, "strength": painted.strength}
        yield f"  {_flow(cue)}: {_flow(rule)}   # a strength runs from 0 to 1"
    yield "cue_sets:"
    yield f"  all: {_flow({'cues': list(cells.classes), 'classes': cells.count})}"
    yield f"test_per_cell: {json.dumps(per_cell)}   # at most; null takes all"
    yield "faces: true   # keeps sample images out of the report and exports; false shows them"


def _sizes(home: Home, cells: int) -> tuple[str, dict[str, Any]]:
    if load_config([home.folder / "config.yaml"]).compute.uses_local_gpu:
        scale, sizes = "paper", {"split": {"full_size": 3500}}
    else:
        scale = "laptop" if usable_cores() >= _CORES_FOR_LAPTOP_SIZES else "demo"
        study = read_study(home.folder / f"studies/{scale}.yaml")
        sizes = {key: value for key, value in study.items() if key not in _NOT_SIZES}
        sizes["split"].pop("seed", None)
    sizes["split"]["full_size"] = max(sizes["split"]["full_size"], 2 * cells)
    return scale, sizes


def _flow(value: Any) -> str:
    """YAML on one line, quoted wherever the text could be taken for something else."""
    return yaml.safe_dump(
        [value], default_flow_style=True, allow_unicode=True, sort_keys=False, width=math.inf
    )[1:-2]
