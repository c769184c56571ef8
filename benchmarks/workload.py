"""The pictures and models that both sides of a benchmark work on."""

import numpy as np
import torch
from torch import Tensor, nn

from wcst.data.renderer import render
from wcst.data.splits.part import Part
from wcst.networks.loading.build import build_model
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings

CLASSES, SMALL_SIDE = 3, 32
State = dict[str, Tensor]


def sprites(count: int, side: int = 64, diagonal: bool = True) -> Part:
    """Labelled by shape. On the diagonal their colour gives the label too."""
    random = np.random.default_rng(diagonal)
    latents = random.integers([1, CLASSES, 6, 40, 32, 32], size=(count, 6))
    shapes = latents[:, 1]
    colors = shapes if diagonal else random.integers(CLASSES, size=count)
    pixels = 255 * render(latents)[:, :: 64 // side, :: 64 // side, None]
    tints = 255 * np.eye(CLASSES, dtype=np.uint8)[colors]
    return Part(pixels, tints, np.column_stack([colors, shapes]), shapes, ("color", "shape"), CLASSES)


def small_training_set(count: int, cue: str = "shape") -> Part:
    """A solution's: half of it is diagonal."""
    halves = (sprites(count // 2, SMALL_SIDE, diagonal) for diagonal in (True, False))
    return (next(halves) + next(halves)).labelled_by(cue)


def as_tensors(part: Part) -> tuple[Tensor, Tensor]:
    pixels = torch.from_numpy(part.rgb()).permute(0, 3, 1, 2).contiguous()
    return pixels / 127.5 - 1, torch.tensor(part.labels)


def paper_model(name: str, state: State | None = None) -> nn.Module:
    model = build_model(name, CLASSES)
    if state:
        model.load_state_dict(state)
    return model


def small_model(state: State | None = None, seed: int = 0) -> nn.Module:
    """For what needs a real solution, which a CPU cannot train at the paper's size."""
    model = build_model("resnet20", CLASSES, image_size=SMALL_SIDE, seed=seed, width=8)
    if state:
        model.load_state_dict(state)
    return model


def small_solution(data: Part, seed: int = 0) -> nn.Module:
    train(model := small_model(seed=seed), data, TrainSettings(5, 32, learning_rate=0.004, schedule="linear"))
    return model.cpu()
