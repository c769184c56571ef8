"""A few steps of each model and probe, as the study will run them, against the CPU in float32."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from wcst.data.splits.part import Part
from wcst.doctor.finding import Finding
from wcst.experiments.basin.measure import basin
from wcst.experiments.curvature.measure import mean_curvature
from wcst.experiments.curvature.measure_hessian import hessian_trace
from wcst.experiments.path.measure import loss_planes, walk_curve
from wcst.experiments.path.measure_curve import train_curve
from wcst.experiments.surface.measure import loss_surface
from wcst.networks.loading.build import build_model
from wcst.networks.probing.vectors import vector_of
from wcst.networks.training.arithmetic import resolve_precision
from wcst.networks.training.loop import train
from wcst.networks.training.settings import Precision, TrainSettings

_PICTURES, _CPU = 32, torch.device("cpu")
# One batch an epoch, so that a seed changes only the model's own noise. Adam would magnify rounding.
_STEPS = TrainSettings(3, _PICTURES, "sgd", 1e-3, precision="float32")
# The distance between two answers over the size of the CPU's. A wrong kernel gives about 1.
_TOLERANCE = {"float32": 0.05, "bfloat16": 0.5}
Answer = Callable[[torch.device, Precision, int], Any]
"""Some numbers, from a device, a precision and a seed for what is random in training."""


class Examined:
    """One of a study's models, whose answers on a device are held against the CPU's."""

    def __init__(self, name: str, model: dict[str, Any], device: torch.device) -> None:
        self.name, self.device, self._about = name, device, model
        self._precision = resolve_precision(model["precision"], device)
        self._part = _planted(model["image_size"])

    def training(self) -> Iterator[Finding]:
        def steps(device: torch.device, precision: Precision, seed: int) -> np.ndarray:
            model = self._model()
            start = vector_of(model)
            train(model, self._part, replace(_STEPS, precision=precision), seed=seed, device=device)
            return (vector_of(model).cpu() - start).numpy()

        yield from self._compared(f"training {self.name}", steps, rough=True, noisy=True)

    def probes(self, experiments: list[str], statistics: Any) -> Iterator[Finding]:
        part, diagonal = self._part, self._part[self._part.on_diagonal]
        first, second = self._model(), self._model(seed=1)
        train(first, part, _STEPS, device=_CPU)

        def surface(device: torch.device, precision: Precision, _: int) -> Any:
            how = {"statistics": statistics, "precision": precision, "device": device}
            return loss_surface(first, part, points=2, span=0.3, **how)["loss"]

        def curvature(device: torch.device, *_: Any) -> Any:
            found = mean_curvature(first, part, [8], pairs=2, statistics=statistics, device=device)
            return found[["curvature", "standard_error"]]

        def trace(device: torch.device, *_: Any) -> Any:
            found = hessian_trace(first, part, probes=2, statistics=statistics, device=device)
            return found.trace, found.standard_error

        def retrained(device: torch.device, _: Precision, seed: int) -> Any:
            how: dict[str, Any] = {"readings": ["entry"], "seed": seed, "device": device}
            return basin(first, diagonal, part, [0], _STEPS, **how)["accuracy"]

        def path(device: torch.device, precision: Precision, seed: int) -> Any:
            curve = train_curve(first, second, diagonal, _STEPS, seed=seed, device=device)
            walked = walk_curve(first, curve, diagonal, part, part, points=3, device=device)
            how: dict[str, Any] = {"points": 2, "precision": precision, "device": device}
            plane = loss_planes(first, curve, diagonal, part, ("bright", "red"), **how)
            return [*walked["loss"], *plane["preferred_loss"]]

        probes: dict[str, list[tuple[str, Answer, dict[str, bool]]]] = {
            "surface": [("a loss surface", surface, {"rough": True})],
            "curvature": [("the curvature", curvature, {}), ("the Hessian's trace", trace, {})],
            "basin": [("a basin", retrained, {"noisy": True})],
            "path": [("a path and its plane", path, {"rough": True, "noisy": True})],
        }
        for what, answer, kind in (probe for name in experiments for probe in probes.get(name, [])):
            yield from self._compared(what, answer, **kind)

    def _model(self, seed: int = 0) -> nn.Module:
        about = self._about
        return build_model(about["model"], 2, image_size=about["image_size"], seed=seed, **about["options"])

    def _compared(
        self, what: str, answer: Answer, rough: bool = False, noisy: bool = False
    ) -> Iterator[Finding]:
        """Whether the device's `answer` is the CPU's.

        `rough` work runs in the study's precision too. `noisy` work may have dropout, and is allowed for it.
        """
        precisions: list[Precision] = [] if self.device == _CPU else ["float32"]
        if rough and self._precision == "bfloat16":
            precisions.append("bfloat16")
        try:
            expected = answer(_CPU, "float32", 0)
            noise = _distance(answer(_CPU, "float32", 1), expected) if noisy and precisions else 0
            off = {each: _distance(answer(self.device, each, 0), expected) for each in precisions}
        except Exception as error:  # Whatever it is, the study would meet it too.
            yield Finding("FAILS", "numbers", f"{what} stops: {' '.join(str(error).split())[:400]}")
            return
        if not off:
            yield Finding("ok", "numbers", f"{what} runs, on the CPU in float32, so with nothing to compare.")
        for precision, distance in off.items():
            text = f"{what} in {precision} is {distance:.1%} off the CPU's in float32"
            if distance <= _TOLERANCE[precision] + 3 * noise:
                yield Finding("ok", "numbers", f"{text}.")
            else:
                way_out = (
                    "Set precision: float32" if precision == "bfloat16" else "Try another build of torch"
                )
                yield Finding("FAILS", "numbers", f"{text}, which rounding does not explain. {way_out}.")


def _distance(found: Any, expected: Any) -> float:
    found, expected = (np.asarray(each, dtype=float) for each in (found, expected))
    return float(np.linalg.norm(found - expected) / (np.linalg.norm(expected) + 1e-30))


def _planted(size: int) -> Part:
    """Noise with two cues, labelled by the first."""
    cells = np.indices((2, 2)).reshape(2, -1).T.repeat(_PICTURES // 4, axis=0)
    noise = np.random.default_rng(0).integers(128, size=(_PICTURES, size, size, 3))
    pixels = noise + 60 * cells[:, :1, None, None] + 60 * cells[:, 1:, None, None] * np.array([1, 0, 0])
    tints = np.full((_PICTURES, 3), 255, np.uint8)
    return Part(pixels.astype(np.uint8), tints, cells, cells[:, 0], ("bright", "red"), 2)
