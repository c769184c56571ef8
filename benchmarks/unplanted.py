"""The edits on models that were given no shortcut: of scikit-learn's digits, and of dSprites' shapes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import Tensor, nn
from torch.utils.data import TensorDataset

import wcst
from benchmarks.planting import small

_SPRITES = 8000


def audits(dsprites: Path | None, seed: int) -> Iterator[dict[str, Any]]:
    digits = load_digits()
    pictures, labels = torch.tensor(digits.images[:, None] / 16).float(), torch.tensor(digits.target)
    torch.manual_seed(seed)
    yield _audited("ten digits", _for_digits(10), pictures, labels, 30, seed)
    three_or_eight = (labels == 3) | (labels == 8)
    is_eight = (labels[three_or_eight] == 8).long()
    yield _audited("3 against 8", _for_digits(2), pictures[three_or_eight], is_eight, 30, seed)
    if dsprites:
        with np.load(dsprites) as file:
            shapes = file["latents_classes"][:, 1]
            rows = np.random.default_rng(seed).permutation(len(shapes))[:_SPRITES]
            sprites = torch.from_numpy(file["imgs"][rows]).float()[:, None].expand(-1, 3, -1, -1)
        model = nn.Sequential(*list(small(3))[:-3], nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, 3))
        yield _audited("dSprites' shapes", model, sprites, torch.from_numpy(shapes[rows]), 8, seed)


def _for_digits(classes: int) -> nn.Module:
    return nn.Sequential(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.Flatten(), nn.Linear(1024, classes))


def _audited(
    task: str, model: nn.Module, pictures: Tensor, labels: Tensor, epochs: int, seed: int
) -> dict[str, Any]:
    """Half of the pictures train the model, and the others audit it."""
    trained, held_out = torch.from_numpy(np.random.default_rng(seed).permutation(len(labels))).chunk(2)
    settings = wcst.TrainSettings(epochs=epochs, batch_size=64, learning_rate=2e-3)
    wcst.train(model, (pictures[trained], labels[trained]), settings, seed=seed)
    found = wcst.audit_model(model, TensorDataset(pictures[held_out], labels[held_out]))
    assert isinstance(found, wcst.Audit) and found.edits is not None
    strongest = found.edits.iloc[0]
    return {
        "seed": seed,
        "task": task,
        "accuracy": found.accuracy,
        "status": found.status,
        "counting": ", ".join(found.counting_edits["edit"]),
        "strongest": strongest["edit"],
        "flips": strongest["flips"],
        "headline": found.headline,
    }
