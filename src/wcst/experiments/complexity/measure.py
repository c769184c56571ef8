"""The complexity of a cue: the smallest model that can memorise it (the paper's section 4)."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from torch import nn

from wcst.data.splits.part import Part
from wcst.networks.training.accuracy import accuracy_of, predict
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, device_of
from wcst.networks.training.inference import error_rate
from wcst.networks.training.loop import train
from wcst.networks.training.pictures import Data, on_device
from wcst.networks.training.settings import TrainSettings

_FITTING = TrainSettings(epochs=500, batch_size=256, stop_below_error=0.01, patience=50)


def complexity(
    build: Callable[[int], nn.Module],
    data: Data,
    widths: Sequence[int] = (1, 2, 4, 8, 16),
    settings: TrainSettings = _FITTING,
    *,
    test: tuple[Part, str] | None = None,
    seed: int = 0,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """Bisect for the narrowest `build(width)` that is `solved`, with a row for each width tried up to it.

    The last row's `parameters` are an upper bound for this budget of epochs if it is solved; if it is not,
    the complexity is more than that. `test` is a part and the cue that labels `data`, and gives each width a
    `test_accuracy`, which tells learning from memorising.
    """
    checkpoint = checkpoint or Checkpoint()

    def attempt(width: int) -> dict[str, Any]:
        model = build(width)
        history = train(model, data, settings, seed=seed, device=device, checkpoint=checkpoint)
        error = error_rate(model, on_device(data, device_of(model)))
        row = {
            "width": width,
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "epochs": len(history.losses),
            "training_error": error,
            "solved": settings.solves(error),
        }
        if test:
            part, cue = test
            row["test_accuracy"] = accuracy_of(part, predict(model, part))[cue]
        return row

    rows: dict[int, dict[str, Any]] = {}
    candidates = sorted(widths)
    while candidates:
        middle = len(candidates) // 2
        (row,) = checkpoint.sweep([candidates[middle]], attempt, "widths")
        if row["solved"]:
            rows = {width: other for width, other in rows.items() if not other["solved"]}
        rows[row["width"]] = row
        candidates = candidates[:middle] if row["solved"] else candidates[middle + 1 :]
    return pd.DataFrame([rows[width] for width in sorted(rows)])
