"""What CUDA graphs save on this card, and how often a probe's point waits for it."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from benchmarks.compare import TRAINING
from benchmarks.workload import CLASSES, paper_model, sprites
from wcst.experiments.curvature.measure import mean_curvature
from wcst.experiments.path.measure import loss_planes
from wcst.experiments.path.measure_curve import Curve
from wcst.experiments.surface.measure import loss_surface
from wcst.networks.loading.build import build_model
from wcst.networks.probing.vectors import vector_of
from wcst.networks.training.graphs import counting_waits, use_graphs
from wcst.networks.training.loop import train

_PICTURES, _RADII = 3500, np.geomspace(1, 300, 10).tolist()
Probe = Callable[[int], int]
"""Runs at a size, and says how many points that was."""


def step_milliseconds(name: str, batch: int, **options: int) -> float:
    model, settings = build_model(name, CLASSES, **options), replace(TRAINING[name], batch_size=batch)
    history = train(model, sprites(_PICTURES), settings, watch=lambda _: time.perf_counter())
    epochs = np.diff([clock for _, clock in history.watched])
    return float(1e3 * np.median(epochs[1:]) * settings.epochs / len(history.steps))


def probes() -> dict[str, Probe]:
    """At the paper study's sizes."""
    model, data = paper_model("resnet20"), sprites(_PICTURES)
    start = vector_of(model)
    curve, few = Curve(start, start.roll(1), start.roll(2)), data[:1024]

    def surface(size: int) -> int:
        return len(loss_surface(model, few, points=size, statistics="batch", precision="auto"))

    def curvature(size: int) -> int:
        return size * len(mean_curvature(model, data, _RADII, pairs=size, sample=256, statistics="batch"))

    def plane(size: int) -> int:
        how = {"points": size // 2, "statistics_from": few, "precision": "auto"}
        return len(loss_planes(model, curve, data, data, ("color", "shape"), **how))

    return {"a surface's point": surface, "a curvature's ± pair": curvature, "a plane's point": plane}


def a_point(probe: Probe) -> tuple[float, float]:
    """Its milliseconds and its waits: the difference between two sizes, which leaves out the start."""
    found = []
    for size in (4, 4, 12):
        start = time.perf_counter()
        with counting_waits() as waits:
            points = probe(size)
        found.append((points, 1e3 * (time.perf_counter() - start), len(waits)))
    points, milliseconds, count = np.subtract(found[2], found[1])
    return milliseconds / points, count / points


def main() -> None:
    if not torch.cuda.is_available():
        print("Launches are a GPU's, and there is none: skipped.")
        return
    steps = {f"a step of {name}, batch 500": partial(step_milliseconds, name, 500) for name in TRAINING}
    for width in (16, 4, 1):
        steps[f"resnet20 of width {width}, batch 256"] = partial(
            step_milliseconds, "resnet20", 256, width=width
        )
    for name, step in steps.items():
        use_graphs(False)
        plain = step()
        use_graphs(True)
        print(f"{name:36}{plain:7.2f} ms without graphs, {step():7.2f} with", flush=True)
    for name, probe in probes().items():
        use_graphs(False)
        plain, _ = a_point(probe)
        use_graphs(True)
        replayed, waits = a_point(probe)
        print(f"{name:36}{plain:7.2f} ms without graphs, {replayed:7.2f} with; {waits:.2f} waits", flush=True)
