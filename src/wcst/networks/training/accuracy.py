"""Unbiased accuracy (the paper's equation 4)."""

import numpy as np
import pandas as pd
from torch import nn

from wcst.data.splits.part import Part
from wcst.errors import InputError
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import outputs
from wcst.networks.training.pictures import on_device


def predict(model: nn.Module, part: Part) -> np.ndarray:
    logits = outputs(model, on_device(part, device_of(model)))
    if logits.shape != (len(part), part.classes):
        raise InputError(
            f"The model gives {tuple(logits.shape[1:])} outputs an image, and the cue set has "
            f"{part.classes} classes. It must give one output a class."
        )
    return logits.argmax(1).cpu().numpy()


def prediction_counts(part: Part, predicted: np.ndarray) -> pd.DataFrame:
    """How many `pictures` of each cell got each `predicted` class. Every accuracy follows from this."""
    rows = np.column_stack([part.cells, predicted])
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    return pd.DataFrame(np.column_stack([distinct, counts]), columns=[*part.cues, "predicted", "pictures"])


def accuracy_of(part: Part, predicted: np.ndarray) -> dict[str, float]:
    """Means over cells, so that a crowded cell weighs no more than a thin one."""
    numbers = part.cell_numbers

    def over_cells(right: np.ndarray, rows: np.ndarray | slice = slice(None)) -> float:
        pictures, hits = np.bincount(numbers[rows]), np.bincount(numbers[rows], right[rows])
        return float(np.mean(hits[pictures > 0] / pictures[pictures > 0]))

    by_cue = {cue: over_cells(predicted == part.cells[:, k]) for k, cue in enumerate(part.cues)}
    return {"diagonal": over_cells(predicted == part.cells[:, 0], part.on_diagonal), **by_cue}


def unbiased_accuracy(model: nn.Module, test: Part) -> dict[str, float]:
    """The accuracy on the diagonal cells, and over all cells with each cue in turn as the label."""
    return accuracy_of(test, predict(model, test))


def accuracy_rows(accuracies: dict[str, float], **labels: object) -> list[dict[str, object]]:
    return [{**labels, "measure": measure, "accuracy": value} for measure, value in accuracies.items()]
