"""Training and the probes at the paper's size, against the baseline. Each side has a process of its own."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from multiprocessing import get_context
from typing import Any

import numpy as np
import torch

from benchmarks import baseline, product
from benchmarks.workload import paper_model, sprites
from wcst.jobs.workbench import keep_freed_memory
from wcst.probes.bezier import Curve
from wcst.probes.vectors import vector_of
from wcst.training.loop import train
from wcst.training.settings import TrainSettings

ON_GPU = torch.cuda.is_available()
ADAM = TrainSettings(epochs=6 if ON_GPU else 4)
TRAINING = {
    "ffnet": ADAM,
    "resnet20": ADAM,
    "vit": replace(ADAM, optimizer="sgd", learning_rate=5e-3, momentum=0.9, weight_decay=1e-4),
}
PROBES = ("surface", "curvature", "planes")
ROWS = (*(f"train_{name}" for name in TRAINING), *PROBES)
_REPEATS = 3


@dataclass(frozen=True)
class Row:
    name: str
    baseline: list[float]
    product: list[float]
    difference: float
    """Between the two sides' answers, as a share of the largest."""
    tolerance: float

    @property
    def ratio(self) -> float:
        return float(np.median(self.baseline) / np.median(self.product))

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance

    def __str__(self) -> str:
        sides = (
            f"{np.median(s):8.3f} s ({min(s):.3f} to {max(s):.3f})" for s in (self.baseline, self.product)
        )
        verdict = "agree" if self.agrees else "DIFFER"
        return (
            f"{self.name:15}{' against '.join(sides)} {self.ratio:5.2f}×  {verdict} ({self.difference:.0e})"
        )


def _difference(theirs: list[float], ours: list[float]) -> float:
    return float(np.abs(np.subtract(theirs, ours)).max() / np.abs(theirs).max())


def _timed(work: Callable[..., list[float]], *arguments: Any) -> tuple[float, list[float]]:
    start = time.perf_counter()
    answer = work(*arguments)
    return time.perf_counter() - start, answer


def _probe_arguments() -> dict[str, tuple[Any, ...]]:
    model = paper_model("resnet20")
    start = vector_of(model)
    train(model, sprites(64), TrainSettings(epochs=2, batch_size=32))
    end, state = vector_of(model.cpu()), model.state_dict()
    curve = Curve(start, (start + end) / 2 + (end - start).roll(1), end)
    pictures, side = (3500, 9) if ON_GPU else (256, 3)
    return {
        "surface": (state, pictures, side),
        "curvature": (state, pictures, side**2 // 2),
        "planes": (curve, pictures, side - 1),
    }


def compare(wanted: list[str]) -> Iterator[Row]:
    spawn = get_context("spawn")
    # The pipeline's jobs set the allocator, and a researcher's script does not.
    with ProcessPoolExecutor(1, spawn) as theirs, ProcessPoolExecutor(1, spawn, keep_freed_memory) as ours:
        sides = (theirs, baseline), (ours, product)
        for name, settings in TRAINING.items():
            if f"train_{name}" in wanted:
                work = name, 3500 if ON_GPU else settings.batch_size, settings
                (slow, expected), (fast, found) = (
                    pool.submit(side.training, *work).result() for pool, side in sides
                )
                # The first epoch warms up. Orders of batches and bfloat16 move the losses a little.
                yield Row(f"train_{name}", slow[1:], fast[1:], _difference(expected, found), 0.1)
        arguments = _probe_arguments() if set(PROBES) & set(wanted) else {}
        for name in (name for name in PROBES if name in wanted):
            runs = [
                pool.submit(_timed, getattr(side, name), *arguments[name]).result()
                for _ in range(_REPEATS)
                for pool, side in sides
            ]
            slow, fast = ([seconds for seconds, _ in runs[side::2]] for side in (0, 1))
            # On a GPU the baseline's convolutions use TF32.
            yield Row(name, slow, fast, _difference(runs[0][1], runs[1][1]), 0.05 if ON_GPU else 1e-3)
