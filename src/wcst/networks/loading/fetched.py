"""What a study takes from a model's publisher, kept in one file so that its jobs need no network."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor

from wcst.networks.loading import sources
from wcst.networks.loading.hub import CONFIGS
from wcst.networks.loading.seeding import seeded
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.weights import read_weights, write_weights


@dataclass(frozen=True)
class Fetched:
    configs: dict[str, str] = field(default_factory=dict)
    """The text of each file that describes a model on the hub, by name."""
    weights: dict[str, Tensor] = field(default_factory=dict)
    head: list[str] = field(default_factory=list)
    """The names of the weights whose shapes follow the number of classes."""
    hashes: dict[str, str] = field(default_factory=dict)
    """The sha256 of each file of weights, as it was published."""

    def build(self, spec: ModelSpec, outputs: int) -> sources.Built:
        """The model that the `configs` describe, or else that its name does, with random weights."""
        if not self.configs:
            return sources.build(spec, outputs, None)
        with tempfile.TemporaryDirectory() as folder:
            for name in set(CONFIGS) & set(self.configs):
                Path(folder, name).write_text(self.configs[name], "utf-8")
            return sources.build(spec, outputs, Path(folder))

    def write(self, path: Path) -> None:
        write_weights(path, self.weights, configs=self.configs, head=self.head, fetched=self.hashes)

    @classmethod
    def read(cls, path: Path) -> "Fetched":
        weights, notes = read_weights(path)
        return cls(notes["configs"], weights, notes["head"], notes["fetched"])


def fetch(spec: ModelSpec, with_weights: bool) -> Fetched:
    """Get a model's files, from the libraries' own caches where they are there already."""
    folder = sources.published(spec.name, with_weights) if sources.is_published(spec.name) else None
    files = [folder / name for name in CONFIGS] if folder else []
    configs = {file.name: file.read_text("utf-8") for file in files if file.is_file()}
    if not with_weights:
        return Fetched(configs)
    with seeded(0):  # A backbone gets a random head, and the file should have the same bytes each time.
        as_published = sources.build(spec, None, folder)
        two, three = (sources.build(spec, outputs, folder).module.state_dict() for outputs in (2, 3))
    head = [name for name in two if two[name].shape != three[name].shape]
    return Fetched(configs, as_published.module.state_dict(), head, as_published.fetched)
