"""How a study's size and protocols differ from the paper's, in words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any, get_args

from wcst.config.architectures import BUILT_IN
from wcst.config.experiments import key_types
from wcst.config.schema import Config
from wcst.experiments.keys import InThePaper
from wcst.experiments.registry import sections_read_by
from wcst.figures.titles import counted, listed

# What the paper says or, where it is silent, its author's code does. An experiment's own keys have their
# values in its settings.py. These stay put when someone edits config.yaml.
_SPLIT = {"diagonal_size": 3500, "full_size": 3500, "train_share": 0.7}
_AUTHORS_STATISTICS = {"surface": "batch", "curvature": "frozen"}
_CLASSES = {
    "color": ["red", "green", "blue"],
    "shape": ["square", "ellipse", "heart"],
    "scale": [0.65, 0.85],
    "orientation": [0.33, 0.66],
    "ethnicity": ["White", "Black"],
    "gender": ["male", "female"],
}
_ADAM = {"optimizer": "adam", "learning_rate": 0.001, "momentum": 0, "weight_decay": 0}
_SGD = {"optimizer": "sgd", "learning_rate": 0.005, "momentum": 0.9, "weight_decay": 0.0001}
_SIDE, _SEEDS, _TEST_PER_CELL = 64, 10, {"dsprites": 100}

# What a footnote calls the settings, by the last part of their key, and its words for less and for more.
_SIZE, _NUMBER = ("smaller", "larger"), ("fewer", "more")
_TOPICS = {
    ("models", _SIZE): "hidden width depth heads mlp widths",
    ("batches", _SIZE): "batch_size",
    ("ranges", _SIZE): "span largest",
    ("epochs", _NUMBER): "epochs",
    ("steps", _NUMBER): "most_steps",
    ("training images", _NUMBER): "diagonal_size full_size",
    ("test images", _NUMBER): "test_per_cell",
    ("measurements", _NUMBER): "points plane_points radii pairs",
    ("images behind each loss", _NUMBER): "pictures sample",
    ("optimiser settings", None): "optimizer learning_rate momentum weight_decay",
    ("classes", None): f"folding age {' '.join(_CLASSES)}",
}
_OTHER = ("details", None)
_TOPIC_OF = {key: topic for topic, keys in _TOPICS.items() for key in keys.split()}

_Row = tuple[str, Any, Any]
"""A key, its value here, and its value in the paper."""


def differences(config: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    """Rows of (key, here, paper) for the settings that the named experiments depend on."""
    rows = _differing(config, datasets, experiments)
    return [[key, _shown(here), _shown(paper)] for key, here, paper in rows]


def _differing(config: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[_Row]:
    rows = [row for name in datasets for row in _of_dataset(config, name)]
    if experiments:
        rows += _of_experiments(config, datasets, experiments)
    return [(key, here, paper) for key, here, paper in rows if here != paper]


def _of_dataset(config: Config, name: str) -> Iterator[_Row]:
    dataset = config.datasets[name]
    if dataset.source == "rendered":
        yield name, "rendered images", "the real ones"
    elif dataset.source != "download":
        yield name, "a local copy, perhaps a subset", "all of it"
    yield f"{name}.folding", dataset.folding, "phase"
    for cue, rule in dataset.rules(dataset.cue_names).items():
        classes = rule["values"] or rule["edges"] or "equal counts"
        yield f"{name}.{cue}", classes, _CLASSES.get(cue, "equal counts")


def _of_experiments(config: Config, datasets: Sequence[str], experiments: Sequence[str]) -> Iterator[_Row]:
    sections = sections_read_by(experiments)
    yield "image_size", config.image_size, _SIDE
    yield "most_steps", config.most_steps, None
    if "preference" in experiments:
        # More seeds than the paper's only narrow the intervals.
        yield "seeds", min(len(config.seeds), _SEEDS), _SEEDS
    for experiment, statistics in _AUTHORS_STATISTICS.items():
        if experiment in experiments:
            yield f"probes.statistics in {experiment}", config.probes.statistics, statistics

    architectures = list(config.run.architectures) if "preference" in experiments else []
    for section in ("probes", "further"):
        if section in sections:
            architectures.append(getattr(config, section).architecture)
    for name in dict.fromkeys(architectures):
        yield from _of_architecture(config, name, "preference" in sections)

    for name in datasets:
        dataset = config.datasets[name]
        yield f"{name}.test_per_cell", dataset.test_per_cell, _TEST_PER_CELL.get(dataset.kind)
    for section in ("split", *sections):
        for key, value in _in_the_paper(config, section).items():
            yield f"{section}.{key}", getattr(getattr(config, section), key), value


def _of_architecture(config: Config, name: str, trains_as_preference: bool) -> Iterator[_Row]:
    architecture = config.architectures[name]
    if architecture.model in BUILT_IN:
        for key, value in BUILT_IN[architecture.model]().model_dump().items():
            yield f"{name}.{key}", architecture.options[key], value
        for key, value in (_SGD if architecture.model == "vit" else _ADAM).items():
            yield f"{name}.{key}", getattr(architecture, key), value
    if trains_as_preference and architecture.preference_epochs:
        yield f"{name}.epochs", architecture.preference_epochs, _in_the_paper(config, "preference")["epochs"]


def _in_the_paper(config: Config, section: str) -> dict[str, Any]:
    if section == "split":
        return _SPLIT
    settings = getattr(config, section, None)
    kinds = key_types(type(settings)) if is_dataclass(settings) else {}
    notes = ((key, note) for key, kind in kinds.items() for note in get_args(kind))
    return {key: note.value for key, note in notes if isinstance(note, InThePaper)}


def summed_up(config: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[str]:
    """The `differences` in a few phrases, which fit under a figure however many there are."""
    sources: dict[str, list[str]] = {}
    ways: dict[str, set[str]] = {}
    counts = []
    for key, here, paper in _differing(config, datasets, experiments):
        if key in datasets:
            how = "rendered" if config.datasets[key].source == "rendered" else "a local copy of"
            sources.setdefault(how, []).append(config.datasets[key].title or key)
        elif key == "image_size":
            counts.append(f"{here}-pixel images, not {paper}")
        elif key == "basin.on_entry":
            counts.append("basins read on entry, not after all epochs")
        elif key.startswith("probes.statistics"):
            counts.append(
                "frozen BatchNorm statistics" if here == "frozen" else "BatchNorm statistics by batch"
            )
        elif key == "seeds":
            counts.append(f"{counted(here, 'seed')}, not {paper}")
        else:
            topic, words = _TOPIC_OF.get(key.rpartition(".")[2], _OTHER)
            way = "other"
            if words:
                less, more = words
                way = more if _amount(here) > _amount(paper) else less
            ways.setdefault(topic, set()).add(way)
    topics: dict[str, list[str]] = {way: [] for way in (*_SIZE, *_NUMBER, "other")}
    for topic, _ in (*_TOPICS, _OTHER):
        if found := ways.get(topic):
            topics[found.pop() if len(found) == 1 else "other"].append(topic)
    return [*_grouped(sources), *counts, *_grouped(topics)]


def _amount(value: Any) -> float:
    if value is None:
        return math.inf
    return sum(value) if isinstance(value, list) else value


def _grouped(names: dict[str, list[str]]) -> list[str]:
    """As in "fewer epochs and test pictures", for each word that has any names."""
    return [f"{word} {listed(named, most=len(named))}" for word, named in names.items() if named]


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    return "all" if value is None else str(value)
