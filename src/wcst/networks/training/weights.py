"""Weights on disk, as safetensors."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from wcst.files import atomic, check_format
from wcst.networks.loading.pixels import with_extra_state

FORMAT = 2


def portable(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Copies on the CPU in plain layout, which also unties shared weights."""
    return {name: value.detach().cpu().contiguous().clone() for name, value in state.items()}


def write_weights(path: Path, state: dict[str, Tensor], **notes: Any) -> None:
    # One entry, because safetensors writes several in a random order.
    metadata = {"wcst": json.dumps({"format": FORMAT, **notes})}
    with atomic(path) as temporary:
        temporary.write_bytes(safetensors.torch.save(portable(state), metadata))


def read_weights(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The state dict, and the notes that were saved with it."""
    with safetensors.safe_open(path, "pt") as file:
        notes = json.loads((file.metadata() or {}).get("wcst", "{}"))
    check_format(path, notes.pop("format", FORMAT), FORMAT)
    return with_extra_state(safetensors.torch.load_file(path)), notes
