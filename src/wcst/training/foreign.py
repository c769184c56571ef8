"""Weights that were trained elsewhere."""

import pickle
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from wcst.errors import InputError


def load_foreign_weights(model: nn.Module, path: Path) -> None:
    """Load safetensors, or a state dict from `torch.save`, alone or in a checkpoint. No code in it is run."""
    state: Any
    try:
        if path.suffix == ".safetensors":
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except (safetensors.SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError, OSError) as error:
        raise InputError(
            f"{path} is cut off or holds more than tensors. Save model.state_dict() with torch.save."
        ) from error
    for key in ("state_dict", "model_state_dict", "model"):
        if isinstance(state, dict) and isinstance(state.get(key), dict):
            state = state[key]
    try:
        if set(state) != set(model.state_dict()):
            state = {name.removeprefix("module.").removeprefix("_orig_mod."): state[name] for name in state}
        model.load_state_dict(state)
    except (RuntimeError, TypeError, AttributeError) as error:
        raise InputError(f"{path} does not fit the model: {' '.join(str(error).split())[:400]}") from error
