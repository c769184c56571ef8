"""The work of baseline.py, done by wcst as a study does it."""

import time
from unittest.mock import patch

import numpy as np

from benchmarks.workload import State, paper_model, small_model, small_training_set, sprites
from wcst.experiments.curvature.measure import mean_curvature
from wcst.experiments.curvature.measure_hessian import hessian_trace
from wcst.experiments.path.measure import loss_planes
from wcst.experiments.path.measure_curve import Curve
from wcst.experiments.surface.measure import loss_surface
from wcst.networks.training import compiling
from wcst.networks.training.loop import train
from wcst.networks.training.settings import Precision, TrainSettings


def training(name: str, pictures: int, settings: TrainSettings) -> tuple[list[float], list[float]]:
    history = train(paper_model(name), sprites(pictures), settings, watch=lambda _: time.perf_counter())
    return np.diff([clock for _, clock in history.watched]).tolist(), history.losses


def compiled_training(name: str, pictures: int, settings: TrainSettings) -> tuple[list[float], list[float]]:
    """As a long run goes on, once it has switched."""
    with patch.object(compiling, "WORK_BEFORE_COMPILING", 0):
        return training(name, pictures, settings)


def surface(state: State, pictures: int, points: int, precision: Precision = "auto") -> list[float]:
    model, data = paper_model("resnet20", state), sprites(pictures)
    found = loss_surface(model, data, points=points, span=0.5, statistics="batch", precision=precision)
    return found["loss"].tolist()


def curvature(state: State, pictures: int, radius: float, pairs: int, seed: int) -> list[float]:
    model, data = small_model(state), small_training_set(pictures)
    found = mean_curvature(model, data, [radius], pairs=pairs, sample=256, seed=seed, statistics="batch")
    return found.loc[0, ["curvature", "standard_error"]].tolist()


def trace(state: State, pictures: int, probes: int) -> list[float]:
    """On all pictures and with frozen statistics, as the peers have it."""
    model, data = paper_model("resnet20", state), sprites(pictures)
    found = hessian_trace(model, data, probes=probes, sample=None, statistics="frozen")
    return [found.trace, found.standard_error]


def planes(curve: Curve, pictures: int, points: int, precision: Precision = "auto") -> list[float]:
    part, half, cues = sprites(pictures), pictures // 2, ("color", "shape")
    model = paper_model("resnet20")
    found = loss_planes(model, curve, part[:half], part[half:], cues, points=points, precision=precision)
    return found[["diagonal_loss", "preferred_loss", "averted_loss"]].to_numpy().ravel().tolist()
