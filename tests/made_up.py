"""Small data sets whose answers are known."""

import io
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

from wcst import CueRule, Dataset, SplitSettings, make_split

SHARED = Path(__file__).resolve().parents[2] / "shared"


def real(name):
    if not (SHARED / "data" / name).exists():
        pytest.skip(f"the real data ({name}) is not beside the project")
    return SHARED / "data" / name


def planted(count=1200, seed=0):
    """8×8 noise. `easy` brightens the red channel everywhere; `hard` lights one blue pixel."""
    random = np.random.default_rng(seed)
    easy, hard = random.integers(2, size=(2, count))
    images = random.integers(0, 60, (count, 8, 8, 3), dtype=np.uint8)
    images[..., 0] += (180 * easy[:, None, None]).astype(np.uint8)
    images[:, 3, 3, 2] += (190 * hard).astype(np.uint8)
    return images, {"easy": np.array(["dim", "red"])[easy], "hard": np.array(["off", "on"])[hard]}


def planted_split():
    rules = {"easy": CueRule(values=["dim", "red"]), "hard": CueRule(values=["off", "on"])}
    settings = SplitSettings(diagonal_size=200, full_size=400, test_per_cell=50)
    return make_split(Dataset.from_arrays(*planted()), ["easy", "hard"], settings, rules=rules)


def encoded(pixels, kind="PNG"):
    Image.fromarray(pixels).save(content := io.BytesIO(), kind)
    return content.getvalue()


def tiny_convnet(seed=0):
    torch.manual_seed(seed)
    layers = nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten(), nn.Linear(256, 2)
    return nn.Sequential(*layers)


def same_state(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[name], second[name]) for name in first)
