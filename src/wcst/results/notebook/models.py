"""A run's model, built again from its record."""

from dataclasses import replace
from pathlib import Path

from torch import nn

from wcst.engine.provenance.records import PLACES, WORK, Record
from wcst.engine.staleness.params import Source
from wcst.engine.staleness.sources import hash_source
from wcst.engine.staleness.unlisted import present_fingerprint
from wcst.errors import InputError
from wcst.files import read_json
from wcst.networks.loading.build import build_design
from wcst.networks.loading.design import Design
from wcst.networks.loading.fetched import Fetched
from wcst.networks.training.foreign import load_foreign_weights
from wcst.networks.training.weights import read_weights


def rebuild(folder: Path, record: Record, classes: int, weights: Path | None) -> nn.Module:
    """`weights` is None for a model that came trained."""
    settings = record["settings"]
    design = Design.from_settings(**settings["architecture"])
    if weights and design.pretrained:  # They replace the published ones, which then need not be fetched.
        design = replace(design, pretrained=False, size=design.size or settings["image_size"])
    if not weights:
        _check_what_it_read(folder, record)
    try:
        model = build_design(
            design, classes, settings["image_size"], settings["seed"], _published(folder, record)
        )
    except InputError as error:
        if not isinstance(error.__cause__, ModuleNotFoundError):
            raise
        missing = error.__cause__.name
        raise InputError(
            f"The model needs the module {missing!r}. Put the folder that the study ran in on sys.path."
        ) from None
    if weights:
        try:
            model.load_state_dict(read_weights(weights)[0])
        except RuntimeError:
            raise InputError(
                f"{weights} does not fit the model as its code is now. Go back to that code, or run again."
            ) from None
    elif source := record["sources"].get("weights"):
        load_foreign_weights(model, _given_weights(folder, source))
    return model.eval()


def _published(folder: Path, record: Record) -> Fetched | None:
    """What the study fetched for the model, if that is still here."""
    paths = [folder / used["path"] for used in record["inputs"] if used["role"] == "published"]
    return Fetched.read(paths[0]) if paths and paths[0].is_file() else None


def _check_what_it_read(folder: Path, record: Record) -> None:
    """A function that loads its own weights would now give another model than the one that was scored."""
    for entry in record["loaded"].values():
        if entry.get("kind") != "file" or entry.get("cached"):
            continue
        if present_fingerprint(entry, project=folder.parent.parent) != entry["fingerprint"]:
            raise InputError(
                f"{entry['file']} is not as it was when the model was scored. Run the study again."
            )


def _given_weights(folder: Path, source: dict[str, str]) -> Path:
    """Records hold no paths, but a study notes where its sources last were, from the folder it ran in."""
    places = read_json(folder / WORK / PLACES) if (folder / WORK / PLACES).is_file() else {}
    last = Path(places.get(source["key"], source["name"])).expanduser()
    path = (folder.parent.parent / last).with_name(source["name"])
    if not path.exists() or hash_source(Source(source["key"], str(path))) != source["sha256"]:
        raise InputError(
            f"{source['key']}: the weights that were scored are no longer at {path}. Put them back."
        )
    return path
