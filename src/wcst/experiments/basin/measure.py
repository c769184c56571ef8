"""The basin of attraction of a solution (the paper's Figure 6)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, Literal

import pandas as pd
from torch import nn

from wcst.data.splits.part import Part
from wcst.errors import DivergedError, InputError
from wcst.experiments.ranking import is_top
from wcst.networks.probing.borrowing import borrowed
from wcst.networks.probing.evaluator import probing
from wcst.networks.probing.vectors import load_vector, trainable, unit_direction
from wcst.networks.training.accuracy import accuracy_rows, unbiased_accuracy
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.inference import error_rate, recompute_statistics
from wcst.networks.training.loop import train
from wcst.networks.training.pictures import Data, on_device
from wcst.networks.training.settings import TrainSettings


def basin(
    model: nn.Module,
    diagonal: Data,
    test: Part,
    radii: Sequence[float],
    settings: TrainSettings,
    *,
    readings: Sequence[Literal["entry", "end"]] = ("entry",),
    error: float = 0.01,
    check_every: int = 5,
    cue: str | None = None,
    bisections: int = 3,
    statistics_from: Data | None = None,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """Each `measure`'s `accuracy` after training from θ + v, for each `radius` ‖v‖ and `reading`.

    `entry` is read when the error on `diagonal` first is under `error`, which is checked before the first
    step and every `check_every` steps. `end` is read after all the epochs. `entered` says whether the error
    was that low at the reading, which came after `steps`.

    Before the first step, BatchNorm has the statistics of the solution's own training images, since those of
    `diagonal` can spoil a solution that has not moved. They are recomputed on `statistics_from` where that
    is given and the radius is not 0, and are otherwise the model's own.

    With the solution's `cue`, the gap in which that stops being the top cue is then halved `bisections`
    times. Those rows are `bisected`, and are read on entry if any are.
    """
    if not readings or not set(readings) <= {"entry", "end"} or check_every < 1:
        raise InputError("basin needs readings among 'entry' and 'end', and a check_every of 1 or more.")
    checkpoint, device = checkpoint or Checkpoint(), choose_device(device)
    pictures = on_device(diagonal, device)
    with probing(model, pictures) as evaluator:
        centre = evaluator.centre
    direction = unit_direction(centre, seed)
    # One seed gives both readings the same batches, so they are two moments of one run.
    schedules = {"entry": replace(settings, stop_below_error=error, check_every=check_every), "end": settings}
    own_images = None if statistics_from is None else on_device(statistics_from, device)

    def steps_until(reading: str, moved: nn.Module, radius: float) -> int:
        if reading == "entry":
            if radius and own_images is not None:
                recompute_statistics(moved, own_images)
            if error_rate(moved, pictures) < error:
                return 0
        return len(
            train(moved, pictures, schedules[reading], seed=seed, device=device, checkpoint=checkpoint).steps
        )

    def retrain(place: tuple[float, str]) -> list[dict[str, object]]:
        radius, reading = place
        with borrowed(model, device) as moved:
            load_vector(list(trainable(moved.train()).values()), centre + radius * direction)
            try:
                steps = steps_until(reading, moved, radius)
            except DivergedError:
                scores = dict.fromkeys(("diagonal", *test.cues), math.nan)
                outcome = {"diverged": True, "reading": reading, "entered": False, "steps": math.nan}
            else:
                scores, entered = unbiased_accuracy(moved, test), error_rate(moved, pictures) < error
                outcome = {"diverged": False, "reading": reading, "entered": entered, "steps": steps}
        return accuracy_rows(scores, radius=radius, **outcome)

    places = list(product(map(float, radii), readings))
    runs = dict(zip(places, checkpoint.sweep(places, retrain, "runs"), strict=True))
    deciding: Literal["entry", "end"] = "entry" if "entry" in readings else "end"
    for _ in range(bisections):
        tried = {radius: rows for (radius, reading), rows in runs.items() if reading == deciding}
        if not cue or (middle := _middle_of_the_edge(tried, cue)) is None:
            break
        (runs[middle, deciding],) = checkpoint.sweep([(middle, deciding)], retrain, "runs")
    return pd.DataFrame(
        [row | {"bisected": place not in places} for place, rows in runs.items() for row in rows]
    )


def _middle_of_the_edge(runs: dict[float, list[dict[str, Any]]], cue: str) -> float | None:
    """Between the nearest radius at which `cue` is not the top cue and the one before, if there are such."""
    inside = None
    for radius, rows in sorted(runs.items()):
        if not is_top(cue, {row["measure"]: row["accuracy"] for row in rows}):
            return None if inside is None else (inside + radius) / 2
        inside = radius
    return None
