"""What happens along a curve between two solutions, and on its plane (the paper's Figure 7)."""

import itertools

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from wcst.data.splits.part import Part
from wcst.errors import InputError
from wcst.experiments.path.measure_curve import Curve
from wcst.networks.probing.evaluator import mean_loss, probing
from wcst.networks.training.accuracy import accuracy_of
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import Device, choose_device
from wcst.networks.training.inference import outputs
from wcst.networks.training.pictures import Data, Pictures, on_device
from wcst.networks.training.settings import Precision

_STATISTICS_PICTURES = 1024


class Plane:
    """Orthonormal coordinates on the plane of a curve: its start at the origin, its end on the x axis."""

    def __init__(self, curve: Curve) -> None:
        self._origin = curve.start
        chord, pull = (curve.end - curve.start).double(), (curve.bend - curve.start).double()
        self._x = nn.functional.normalize(chord, dim=0)
        self._y = nn.functional.normalize(pull - (pull @ self._x) * self._x, dim=0)
        corners = [(0.0, 0.0), (float(pull @ self._x), float(pull @ self._y)), (float(chord.norm()), 0.0)]
        self.curve = Curve(*(torch.tensor(corner, dtype=torch.float64) for corner in corners))

    def at(self, x: float, y: float) -> Tensor:
        return (self._origin + x * self._x + y * self._y).to(self._origin.dtype)

    def grid(self, points: int, margin: float = 0.2) -> list[tuple[float, float]]:
        corners = torch.stack([self.curve.start, self.curve.bend, self.curve.end]).numpy()
        low, high = corners.min(axis=0), corners.max(axis=0)
        room = margin * np.maximum(high - low, 1e-3 * (high - low).max())
        return list(itertools.product(*np.linspace(low - room, high + room, points).T.tolist()))

    def arc_share(self, t: float) -> float:
        """The share of the curve's length that lies before t."""
        places = np.linspace(0, 1, 2001)
        first, second = (
            (self.curve.bend - self.curve.start).numpy(),
            (self.curve.end - self.curve.bend).numpy(),
        )
        speed = np.linalg.norm(np.outer(1 - places, first) + np.outer(places, second), axis=1)
        length = np.concatenate([[0], np.cumsum(speed[1:] + speed[:-1])])
        return float(np.interp(t, places, length / length[-1]))


def walk_curve(
    model: nn.Module,
    curve: Curve,
    diagonal: Part,
    full: Part,
    test: Part,
    *,
    points: int = 61,
    statistics_from: Data | None = None,
    device: Device = None,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """Each `measure`'s `accuracy` along the curve, the diagonal `loss`, and the straight line's `line_loss`.

    BatchNorm's statistics are recomputed at every point on the solutions' training pictures, so that the ends
    score as the solutions do: on `statistics_from`, or else on 1,024 of `diagonal` and `full`.
    """
    device = choose_device(device)
    curve = curve.to(device)
    plane = Plane(curve)
    trained_on = _for_statistics(statistics_from, diagonal + full, device)
    fitted, held_out = on_device(diagonal, device), on_device(test, device)

    def measure(t: float) -> list[dict[str, object]]:
        on_line = evaluator.at(torch.lerp(curve.start, curve.end, t), trained_on)
        line_loss = mean_loss(outputs(on_line, fitted), fitted.labels)
        on_curve = evaluator.at(curve.at(t), trained_on)
        x, y = plane.curve.at(t).tolist()
        place = {"t": t, "arc": plane.arc_share(t), "x": x, "y": y}
        curve_loss = mean_loss(outputs(on_curve, fitted), fitted.labels)
        accuracies = accuracy_of(test, outputs(on_curve, held_out).argmax(1).cpu().numpy())
        losses = {"loss": curve_loss.item(), "line_loss": line_loss.item()}
        return [{**place, **losses, "measure": name, "accuracy": value} for name, value in accuracies.items()]

    with probing(model, fitted) as evaluator:
        _check_fit(curve, evaluator.centre)
        found = (checkpoint or Checkpoint()).sweep(np.linspace(0, 1, points).tolist(), measure)
    return pd.DataFrame([row for rows in found for row in rows])


def loss_planes(
    model: nn.Module,
    curve: Curve,
    diagonal: Part,
    full: Part,
    cues: tuple[str, str],
    *,
    points: int = 21,
    statistics_from: Data | None = None,
    precision: Precision = "float32",
    device: Device = None,
    shard: slice = slice(None),
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """At each `x` and `y`, the `diagonal_loss`, and the losses on `full` labelled by each of two cues."""
    device = choose_device(device)
    plane = Plane(curve.to(device))
    pictures = on_device(diagonal + full, device)
    trained_on = _for_statistics(statistics_from, diagonal + full, device)
    labels = [torch.tensor(full.labelled_by(cue).labels, device=device) for cue in cues]
    cut = len(diagonal)

    def losses(vector: Tensor) -> Tensor:
        # One pass serves all three losses, which differ only in their labels.
        logits = outputs(evaluator.at(vector, trained_on), pictures, evaluator.bfloat16)
        by_cue = [mean_loss(logits[cut:], cue_labels) for cue_labels in labels]
        return torch.stack([mean_loss(logits[:cut], pictures.labels[:cut]), *by_cue])

    grid = plane.grid(points)[shard]
    with probing(model, pictures, precision=precision) as evaluator, evaluator.repeating(losses) as losses_at:
        _check_fit(curve, evaluator.centre)
        found = (checkpoint or Checkpoint()).sweep(grid, lambda point: losses_at(plane.at(*point)))
    rows = [[*point, *values] for point, values in zip(grid, found, strict=True)]
    return pd.DataFrame(rows, columns=["x", "y", "diagonal_loss", "preferred_loss", "averted_loss"])


def _for_statistics(given: Data | None, trained_on: Part, device: torch.device) -> Pictures:
    return on_device(trained_on.thinned(_STATISTICS_PICTURES) if given is None else given, device)


def _check_fit(curve: Curve, centre: Tensor) -> None:
    if len(curve.start) != len(centre):
        raise InputError(
            f"The curve has {len(curve.start):,} parameters and the model {len(centre):,} trainable ones. "
            "Give one of the models that it joins."
        )
