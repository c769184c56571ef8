"""Training and the probes, against the plain loop and against peers. Each side has a process of its own."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from multiprocessing import get_context
from typing import Any

import numpy as np
import torch

from benchmarks import baseline, peers, product
from benchmarks.workload import State, paper_model, small_solution, small_training_set, sprites
from wcst.engine.jobs.workbench import keep_freed_memory
from wcst.experiments.path.measure_curve import Curve
from wcst.networks.probing.vectors import vector_of
from wcst.networks.training.graphs import use_graphs
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings

ON_GPU = torch.cuda.is_available()
ADAM = TrainSettings(epochs=6 if ON_GPU else 4)
TRAINING = {
    "ffnet": ADAM,
    "resnet20": ADAM,
    "vit": replace(ADAM, optimizer="sgd", learning_rate=5e-3, momentum=0.9, weight_decay=1e-4),
}
PEERS = ("surface_beside_loss_landscapes", "trace_beside_pyhessian", "trace_beside_curvlinops")
ROWS = (
    *(f"train_{name}" for name in TRAINING),
    *("train_resnet20_compiled", "surface", "surface_float32", "planes", "planes_float32", "curvature"),
    *PEERS,
)
_REPEATS = 3
_PICTURES, _SIDE = (3500, 9) if ON_GPU else (256, 3)
_TRAINING_SET, _RADIUS, _PAIRS = 4096, 16.0, 8
_TRACED, _PROBES = (256, 30) if ON_GPU else (64, 6)
# bfloat16, a GPU's TF32 in the baseline, and other batches all move a loss a little.
_ROUGH, _EXACT, _STANDARD_ERRORS = 0.1, 0.1 if ON_GPU else 0.01, 5
Work = Callable[[], list[float]]


@dataclass(frozen=True)
class Row:
    name: str
    baseline: list[float]
    product: list[float]
    difference: float | None
    """Between the two sides' answers, as a share of the largest; None if they cannot be compared."""
    tolerance: float

    @property
    def ratio(self) -> float:
        return float(np.median(self.baseline) / np.median(self.product))

    @property
    def agrees(self) -> bool:
        return self.difference is None or self.difference <= self.tolerance

    def __str__(self) -> str:
        sides = (
            f"{np.median(s):7.3f} s ({min(s):.3f} to {max(s):.3f})" for s in (self.baseline, self.product)
        )
        verdict = "timed only"
        if self.difference is not None:
            verdict = f"{'agree' if self.agrees else 'DIFFER'} ({self.difference:.0e})"
        return f"{self.name:31}{' against '.join(sides)} {self.ratio:5.2f}×  {verdict}"


def compare(wanted: list[str]) -> Iterator[Row]:
    spawn = get_context("spawn")
    # The pipeline's jobs set the allocator, and a researcher's script does not.
    with ProcessPoolExecutor(1, spawn) as theirs, ProcessPoolExecutor(1, spawn, _as_in_a_job) as ours:
        race = _Race(theirs, ours)
        for name in (name for name in ROWS if name in wanted):
            kind, _, variant = name.partition("_")
            yield Row(name, *getattr(race, kind)(variant.removeprefix("beside_")))


def _as_in_a_job() -> None:
    """With `compute.graphs`. The row `launches` has the times without."""
    keep_freed_memory()
    use_graphs(True)


class _Race:
    """Each method gives both sides' seconds, the difference of their answers, and how large it may be."""

    def __init__(self, *pools: ProcessPoolExecutor) -> None:
        self._pools = pools

    def train(self, variant: str) -> tuple[Any, ...]:
        name = variant.removesuffix("_compiled")
        sides = baseline.training, product.training if name == variant else product.compiled_training
        work = name, 3500 if ON_GPU else ADAM.batch_size, TRAINING[name]
        (slow, expected), (fast, found) = (
            pool.submit(side, *work).result() for pool, side in zip(self._pools, sides, strict=True)
        )
        if name == "ffnet":
            # Its first steps overshoot, and after that bfloat16's rounding sends it another way.
            expected, found = expected[:2], found[:2]
        return slow[1:], fast[1:], _difference(expected, found), _ROUGH  # The first epoch warms up.

    def surface(self, variant: str) -> tuple[Any, ...]:
        theirs = peers.loss_landscapes if variant == "loss_landscapes" else baseline.surface
        return self._losses(theirs, product.surface, (self._trained[0], _PICTURES, _SIDE), variant)

    def planes(self, variant: str) -> tuple[Any, ...]:
        return self._losses(
            baseline.planes, product.planes, (self._trained[1], _PICTURES, _SIDE - 1), variant
        )

    def curvature(self, _: str) -> tuple[Any, ...]:
        """wcst's seconds are scaled to the pairs that it would need for the baseline's standard error."""
        work = small_solution(small_training_set(_TRAINING_SET)).state_dict(), _TRAINING_SET, _RADIUS, _PAIRS
        sides = baseline.curvature, product.curvature
        (slow, fast), answers = self._run(lambda seed: [partial(side, *work, seed) for side in sides])
        (expected, found), variances = answers[..., 0].mean(1), (answers[..., 1] ** 2).mean(1)
        error = np.sqrt(variances.sum() / _REPEATS)
        scaled = [seconds * variances[1] / variances[0] for seconds in fast]
        return slow, scaled, _difference([expected], [found]), _STANDARD_ERRORS * error / abs(expected)

    def trace(self, peer: str) -> tuple[Any, ...]:
        sides, work = (getattr(peers, peer), product.trace), (self._trained[0], _TRACED, _PROBES)
        (slow, fast), answers = self._run(lambda _: [partial(side, *work) for side in sides])
        expected, (found, error) = answers[0, :, 0].mean(), answers[1, 0]
        return slow, fast, _difference([expected], [found]), _STANDARD_ERRORS * error / abs(expected)

    def _losses(self, theirs: Any, ours: Any, work: tuple[Any, ...], variant: str) -> tuple[Any, ...]:
        precision, tolerance = ("float32", _EXACT) if variant == "float32" else ("auto", _ROUGH)
        (slow, fast), answers = self._run(lambda _: [partial(theirs, *work), partial(ours, *work, precision)])
        expected, found = answers[:, 0]
        return slow, fast, None if np.isnan(expected).all() else _difference(expected, found), tolerance

    def _run(self, sides: Callable[[int], list[Work]]) -> tuple[list[list[float]], np.ndarray]:
        """The seconds and the answers, by side and repeat. The sides take turns; NaN pads an answer."""
        runs = [
            pool.submit(_timed, work).result()
            for repeat in range(_REPEATS)
            for pool, work in zip(self._pools, sides(repeat), strict=True)
        ]
        longest = max(len(answer) for _, answer in runs)
        padded = [[*answer, *[np.nan] * (longest - len(answer))] for _, answer in runs]
        seconds = [[taken for taken, _ in runs[side::2]] for side in (0, 1)]
        return seconds, np.array([padded[side::2] for side in (0, 1)])

    @cached_property
    def _trained(self) -> tuple[State, Curve]:
        model = paper_model("resnet20")
        start = vector_of(model)
        train(model, sprites(64), TrainSettings(epochs=2, batch_size=32))
        end = vector_of(model.cpu())
        return model.state_dict(), Curve(start, (start + end) / 2 + (end - start).roll(1), end)


def _difference(theirs: Any, ours: Any) -> float:
    return float(np.abs(np.subtract(theirs, ours)).max() / np.abs(theirs).max())


def _timed(work: Work) -> tuple[float, list[float]]:
    start = time.perf_counter()
    answer = work()
    return time.perf_counter() - start, answer
