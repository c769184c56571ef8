"""Each saving of a study beside the exhaustive float32 result: python -m benchmarks.sampling"""

from typing import Any

import numpy as np
import pandas as pd
from torch import nn

import wcst
from benchmarks.workload import SMALL_SIDE, small_solution, small_training_set, sprites
from wcst.engine.jobs.workbench import keep_freed_memory

DIAGONAL, SAMPLE = 3500, 1024
CUES = "color", "shape"


def surfaces(model: nn.Module, diagonal: wcst.Part) -> None:
    def measured(pictures: wcst.Part, **how: Any) -> pd.Series:
        return wcst.loss_surface(model, pictures, points=5, span=1.5, statistics="batch", **how)["loss"]

    exact, sample = measured(diagonal), diagonal.thinned(SAMPLE)
    _beside(f"surface on {SAMPLE}", measured(sample), exact)
    _beside(f"surface on {SAMPLE} in bfloat16", measured(sample, precision="bfloat16"), exact)
    _beside("for scale: other directions", measured(sample, seed=1), exact)
    for pictures in (diagonal, sample):
        flat = wcst.flat_radius(model, pictures, directions=6, statistics="batch")
        print(f"flat radius on {len(pictures)}: {flat.radius:.3f} ({flat.low:.3f} to {flat.high:.3f})")


def curvatures(model: nn.Module, data: wcst.Part) -> None:
    sampled, exact = (
        wcst.mean_curvature(model, data, [2, 16, 64], pairs=6, sample=sample, statistics="batch")
        for sample in (256, None)
    )
    for ours, theirs in zip(sampled.itertuples(), exact.itertuples(), strict=True):
        values = (f"{row.curvature:.2e} ± {row.standard_error:.0e}" for row in (ours, theirs))
        apart = abs(ours.curvature - theirs.curvature) / ours.standard_error
        print(f"curvature at {ours.radius}: {' against '.join(values)}, {apart:.1f} errors apart")


def planes(models: list[nn.Module], diagonal: wcst.Part) -> None:
    curve = wcst.train_curve(*models, diagonal, wcst.TrainSettings(3, 32))
    full = sprites(DIAGONAL, SMALL_SIDE, diagonal=False)

    def measured(**how: Any) -> np.ndarray:
        found = wcst.loss_planes(models[0], curve, diagonal, full, CUES, points=3, **how)
        return found[["diagonal_loss", "preferred_loss", "averted_loss"]].to_numpy().ravel()

    exact, sample = measured(), (diagonal + full).thinned(SAMPLE)
    _beside(f"plane with statistics from {SAMPLE}", measured(statistics_from=sample), exact)
    _beside("the same in bfloat16", measured(statistics_from=sample, precision="bfloat16"), exact)


def _beside(what: str, found: Any, exact: Any) -> None:
    """In decades, since the figures colour the logarithm."""
    off, span = np.abs(np.log10(found / exact)), np.ptp(np.log10(exact))
    print(f"{what}: {np.median(off):.3f} decades off as a rule, {off.max():.3f} at most, of {span:.1f} drawn")


def main() -> None:
    keep_freed_memory()
    diagonal, sets = sprites(DIAGONAL, SMALL_SIDE), [small_training_set(DIAGONAL, cue) for cue in CUES]
    models = [small_solution(data, seed) for seed, data in enumerate(sets)]
    surfaces(models[1], diagonal)
    curvatures(models[1], sets[1])
    planes(models, diagonal)


if __name__ == "__main__":
    main()
