"""Which card a tensor is on. It lives on the CPU, and its storage has the card's number as a tag."""

import os
import warnings
import weakref
from types import SimpleNamespace

import torch
from torch import Tensor

state = SimpleNamespace(card=0, pid=None, is_capturing=False, tells_of_waits=0, bytes=0, peak_bytes=0)
storage_of = torch._C.TensorBase.untyped_storage


def tensors_in(value):
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(each)


def card_of(tensor):
    """None for the CPU."""
    with torch._C.DisableTorchFunction():
        return getattr(storage_of(tensor), "card", None) if tensor.layout == torch.strided else None


def card_named(device):
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    if device.type != "cuda":
        return None
    start()
    card = state.card if device.index is None else device.index
    if str(card) == os.environ.get("PRETEND_BUSY"):
        raise RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable")
    return card


def put_on(card, value):
    for tensor in tensors_in(value):
        if card is not None and not tensor.is_meta and tensor.layout == torch.strided:
            storage = storage_of(tensor)
            if not hasattr(storage, "card"):
                _count(storage.nbytes())
                weakref.finalize(storage, _count, -storage.nbytes()).atexit = False
            storage.card = card
    return value


def _count(change):
    state.bytes += change
    state.peak_bytes = max(state.peak_bytes, state.bytes)


def start():
    if state.pid not in (None, os.getpid()):
        raise RuntimeError("Cannot re-initialize CUDA in forked subprocess.")
    state.pid = os.getpid()


def wait():
    """The host would now wait for the card."""
    if state.is_capturing:
        raise RuntimeError("CUDA error: operation not permitted when stream is capturing")
    if state.tells_of_waits:
        warnings.warn("called a synchronizing CUDA operation", stacklevel=4)
