"""The work of baseline.py, done by wcst."""

import time

import numpy as np
from torch import Tensor

from benchmarks.workload import paper_model, sprites
from wcst.probes.bezier import Curve
from wcst.probes.curvature import mean_curvature
from wcst.probes.path import loss_planes
from wcst.probes.surface import loss_surface
from wcst.training.loop import train
from wcst.training.settings import TrainSettings

State = dict[str, Tensor]


def training(name: str, pictures: int, settings: TrainSettings) -> tuple[list[float], list[float]]:
    history = train(paper_model(name), sprites(pictures), settings, watch=lambda _: time.perf_counter())
    return np.diff([clock for _, clock in history.watched]).tolist(), history.losses


def surface(state: State, pictures: int, points: int) -> list[float]:
    model = paper_model("resnet20", state)
    return loss_surface(model, sprites(pictures), points=points, span=0.5)["loss"].tolist()


def curvature(state: State, pictures: int, pairs: int) -> list[float]:
    found = mean_curvature(paper_model("resnet20", state), sprites(pictures), [10.0], pairs=pairs)
    return found.loc[0, ["curvature", "standard_error"]].tolist()


def planes(curve: Curve, pictures: int, points: int) -> list[float]:
    part, half = sprites(pictures), pictures // 2
    found = loss_planes(
        paper_model("resnet20"), curve, part[:half], part[half:], ("color", "shape"), points=points
    )
    return found[["diagonal_loss", "preferred_loss", "averted_loss"]].to_numpy().ravel().tolist()
