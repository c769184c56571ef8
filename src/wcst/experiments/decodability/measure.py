"""What a linear probe can read from the last hidden layer (Hermann and Lampinen, 2020)."""

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import nn

from wcst.data.splits.part import Part
from wcst.errors import InputError
from wcst.networks.training.accuracy import accuracy_of
from wcst.networks.training.device import device_of
from wcst.networks.training.inference import evaluating, forward
from wcst.networks.training.memory import in_batches
from wcst.networks.training.pictures import on_device


def last_hidden_layer(model: nn.Module, part: Part) -> np.ndarray:
    """What the last linear or convolutional layer to run takes in."""
    seen: dict[str, torch.Tensor] = {}
    hooks = [
        layer.register_forward_pre_hook(lambda _, inputs: seen.update(last=inputs[0]))
        for layer in model.modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
    ]
    if not hooks:
        raise InputError("The model has no Linear or Conv2d layer to probe. Leave `decodability` out.")
    pictures = on_device(part, device_of(model))

    def of_rows(rows: slice) -> torch.Tensor:
        forward(model, pictures, rows)
        last = seen["last"]
        return (last.mean((2, 3)) if last.ndim == 4 else last.flatten(1)).cpu()

    try:
        with evaluating(model):
            features = list(in_batches(len(pictures), pictures.at_once(), of_rows))
    finally:
        for hook in hooks:
            hook.remove()
    return torch.cat(features).double().numpy()


def decodability(model: nn.Module, full: Part, test: Part) -> dict[str, float]:
    """For each cue, the unbiased accuracy on `test` of a logistic regression fitted on `full`."""
    fitted, held_out = last_hidden_layer(model, full), last_hidden_layer(model, test)
    scores = {}
    for cue in full.cues:
        probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
        predicted = probe.fit(fitted, full.labelled_by(cue).labels).predict(held_out)
        scores[cue] = accuracy_of(test, predicted)[cue]
    return scores
