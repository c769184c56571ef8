"""CUDA graphs: record the kernels of a step once, then launch them all with one call.

A small model's kernels take less time to run than Python takes to launch them one by one.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn

from wcst.networks.training.device import device_of

Found = TypeVar("Found")

_KNOWN_LAYERS = ("torch.nn.modules.", "torchvision.models.", "torchvision.ops.", "wcst.")
_wanted = False


def use_graphs(wanted: bool) -> None:
    """Turn CUDA graphs on or off for this process. They launch the same kernels, with less waiting."""
    global _wanted
    _wanted = wanted


def can_replay(model: nn.Module) -> bool:
    """Whether the model launches the same kernels on every call.

    A replay runs no Python. A counter or a random choice in a user's own layer or hook would stay at its
    first value without a sign, so only models made of known layers are replayed.
    """
    return all(map(_is_known, model.modules())) and not any(map(_has_hooks, model.parameters()))


def _is_known(layer: nn.Module) -> bool:
    hooks = layer._forward_hooks, layer._forward_pre_hooks, layer._backward_hooks, layer._backward_pre_hooks
    return (
        type(layer).__module__.startswith(_KNOWN_LAYERS) and "forward" not in vars(layer) and not any(hooks)
    )


def _has_hooks(parameter: nn.Parameter) -> bool:
    return bool(parameter._backward_hooks or parameter._post_accumulate_grad_hooks)


@contextmanager
def replayed(work: Callable[..., Found], model: nn.Module) -> Iterator[Callable[..., Found]]:
    """`work`, a function of tensors that runs `model`, as a graph where that is safe.

    Each call overwrites the tensors that the last one returned.
    """
    device = device_of(model)
    if not (_wanted and device.type == "cuda" and can_replay(model)):
        yield work
        return
    graphs = _Graphs(work, device)
    try:
        with torch.cuda.device(device):
            yield graphs.run
    finally:
        # Left to the garbage collector, a graph could be freed while another is being recorded, which fails.
        graphs.recordings.clear()


@contextmanager
def counting_waits() -> Iterator[list[str]]:
    """A list that, after the block, has the place of each call in it that waited for the GPU."""
    places: list[str] = []
    before = torch.cuda.get_sync_debug_mode()
    with warnings.catch_warnings(record=True, action="always") as caught:
        torch.cuda.set_sync_debug_mode("warn")
        try:
            yield places
        finally:
            torch.cuda.set_sync_debug_mode(before)
    assert caught is not None
    for warning in caught:
        if "called a synchronizing" in str(warning.message):
            places.append(f"{warning.filename}:{warning.lineno}")
        elif "debug mode is a prototype" not in str(warning.message):
            warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)


@dataclass
class _Recording(Generic[Found]):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    result: Found


class _Graphs(Generic[Found]):
    """One graph for each shape of the inputs. Every call does the work exactly once."""

    def __init__(self, work: Callable[..., Found], device: torch.device) -> None:
        self._work, self._stream = work, _recording_stream(device)
        self._memory = torch.cuda.graph_pool_handle()
        self._ready: set[tuple[torch.Size, ...]] = set()
        self.recordings: dict[tuple[torch.Size, ...], _Recording[Found]] = {}

    def run(self, *inputs: Tensor) -> Found:
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self._ready:
            found, has_waited = self._rehearse(inputs)
            # Work that reads a value back from the GPU may branch on it, and cannot be recorded.
            if not has_waited:
                self._ready.add(shapes)
            return found
        if shapes not in self.recordings:
            self.recordings[shapes] = self._record(inputs)
        recording = self.recordings[shapes]
        for recorded, tensor in zip(recording.inputs, inputs, strict=True):
            recorded.copy_(tensor)
        recording.graph.replay()
        return recording.result

    def _rehearse(self, inputs: Sequence[Tensor]) -> tuple[Found, bool]:
        """A plain call, in which cuDNN and cuBLAS choose their kernels and set up this stream."""
        usual = torch.cuda.current_stream()
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream), counting_waits() as waits:
            found = self._work(*inputs)
        usual.wait_stream(self._stream)
        return found, bool(waits)

    def _record(self, inputs: Sequence[Tensor]) -> _Recording[Found]:
        graph, copies = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
        # `thread_local` leaves a program's other threads, such as a DataLoader's, free to use the GPU.
        with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
            result = self._work(*copies)
        return _Recording(graph, copies, result)


@cache
def _recording_stream(device: torch.device) -> torch.cuda.Stream:
    """CUDA cannot record the default stream. One other serves all graphs, since each holds a workspace."""
    return torch.cuda.Stream(device)
