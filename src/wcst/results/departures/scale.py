"""How a study's size and protocols differ from the paper's, in words."""

import math
from collections.abc import Sequence
from typing import Any

from wcst.config.architectures import BUILT_IN
from wcst.config.schema import FURTHER, PROBES, Config

# What the paper says or, where it is silent, its author's code does. These are not all wcst's defaults, and
# they stay put when someone edits config.yaml. None is all pictures.
PAPER: dict[str, dict[str, Any]] = {
    "split": {"diagonal_size": 3500, "full_size": 3500, "train_share": 0.7},
    "preference": {"epochs": 120, "batch_size": 500},
    "solution": {"batch_size": 256},
    "surface": {"points": 51, "span": 2.0, "pictures": None},
    "curvature": {
        "smallest": 1.0,
        "largest": 300.0,
        "radii": 50,
        "pairs": 50,
        "pictures": None,
        "sample": None,
    },
    "basin": {"largest": 200.0, "radii": 30, "epochs": 50, "batch_size": 256, "on_entry": False},
    "path": {"epochs": 300, "batch_size": 256, "points": 61, "plane_points": 21, "pictures": 3500},
    "complexity": {"widths": [1, 2, 4, 8, 16], "epochs": 500, "batch_size": 256, "error": 0.01},
}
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
    ("training pictures", _NUMBER): "diagonal_size full_size",
    ("test pictures", _NUMBER): "test_per_cell",
    ("measurements", _NUMBER): "points plane_points radii pairs",
    ("pictures behind each loss", _NUMBER): "pictures sample",
    ("optimiser settings", None): "optimizer learning_rate momentum weight_decay",
    ("classes", None): f"folding age {' '.join(_CLASSES)}",
}
_OTHER = ("details", None)
_TOPIC_OF = {key: topic for topic, keys in _TOPICS.items() for key in keys.split()}


def differences(config: Config, datasets: Sequence[str], experiments: Sequence[str]) -> list[list[str]]:
    """Rows of (key, here, paper) for the settings that the named experiments depend on."""
    rows = _differing(config, datasets, experiments)
    return [[key, _shown(here), _shown(paper)] for key, here, paper in rows]


def _differing(
    config: Config, datasets: Sequence[str], experiments: Sequence[str]
) -> list[tuple[str, Any, Any]]:
    rows: list[tuple[str, Any, Any]] = []
    for name in datasets:
        dataset = config.datasets[name]
        if dataset.source == "rendered":
            rows.append((name, "rendered images", "the real ones"))
        elif dataset.source != "download":
            rows.append((name, "a local copy, perhaps a subset", "all of it"))
        if dataset.folding != "phase":
            rows.append((f"{name}.folding", dataset.folding, "phase"))
        for cue, rule in dataset.rules(dataset.cue_names).items():
            if (classes := rule["values"] or rule["edges"]) != _CLASSES.get(cue):
                rows.append((f"{name}.{cue}", classes or "equal counts", _CLASSES.get(cue, "equal counts")))
    if not experiments:
        return rows
    rows.append(("image_size", config.image_size, _SIDE))
    sections, architectures = {"split": None}, dict[str, None]()
    for experiment in experiments:
        if experiment == "preference":
            rows.append(("seeds", len(config.seeds), _SEEDS))
            architectures |= dict.fromkeys(config.run.architectures)
        if experiment in PROBES:
            architectures[config.probes.architecture] = None
        if experiment in FURTHER:
            architectures[config.further.architecture] = None
        sections |= dict.fromkeys(["preference" if experiment in FURTHER else experiment])
        if experiment in PROBES and experiment != "complexity":
            sections["solution"] = None
        if experiment in _AUTHORS_STATISTICS:
            key = f"probes.statistics in {experiment}"
            rows.append((key, config.probes.statistics, _AUTHORS_STATISTICS[experiment]))
    for name in architectures:
        architecture = config.architectures[name]
        paper = BUILT_IN[architecture.model]().model_dump() if architecture.model in BUILT_IN else {}
        rows += [(f"{name}.{key}", architecture.options[key], value) for key, value in paper.items()]
        if paper:
            optimizer = _SGD if architecture.model == "vit" else _ADAM
            rows += [(f"{name}.{key}", getattr(architecture, key), value) for key, value in optimizer.items()]
        if "preference" in sections and architecture.preference_epochs:
            rows.append((f"{name}.epochs", architecture.preference_epochs, PAPER["preference"]["epochs"]))
    for name in datasets:
        dataset = config.datasets[name]
        rows.append((f"{name}.test_per_cell", dataset.test_per_cell, _TEST_PER_CELL.get(dataset.kind)))
    for section in sections:
        here = config.section(section) if section in PAPER else {}
        rows += [(f"{section}.{key}", here[key], value) for key, value in PAPER.get(section, {}).items()]
    return [(key, here, paper) for key, here, paper in rows if here != paper]


def scale_note(config: Config, datasets: Sequence[str], experiments: Sequence[str]) -> str:
    """A figure's footnote. There is none for the user's own data, which the paper did not study.

    It sums the `differences` up, so that it stays a few lines of a column however many there are.
    """
    datasets = [name for name in datasets if config.datasets[name].kind != "table"]
    sources: dict[str, list[str]] = {}
    ways: dict[str, set[str]] = {}
    counts = []
    for key, here, paper in _differing(config, datasets, experiments) if datasets else []:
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
            counts.append(f"{here} seed{'s' * (here > 1)}, not {paper}")
        else:
            topic, words = _TOPIC_OF.get(key.rpartition(".")[2], _OTHER)
            ways.setdefault(topic, set()).add(words[_amount(here) > _amount(paper)] if words else "other")
    topics: dict[str, list[str]] = {way: [] for way in (*_SIZE, *_NUMBER, "other")}
    for topic, _ in (*_TOPICS, _OTHER):
        if found := ways.get(topic):
            topics[found.pop() if len(found) == 1 else "other"].append(topic)
    parts = [*_grouped(sources), *counts, *_grouped(topics)]
    return f"Unlike the paper: {'; '.join(parts)}." if parts else ""


def _amount(value: Any) -> float:
    return math.inf if value is None else sum(value) if isinstance(value, list) else value


def _grouped(names: dict[str, list[str]]) -> list[str]:
    lists = {words: " and ".join(filter(None, [", ".join(of[:-1]), *of[-1:]])) for words, of in names.items()}
    return [f"{words} {listed}" for words, listed in lists.items() if listed]


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "all" if value is None else f"{value:g}" if isinstance(value, float) else str(value)
