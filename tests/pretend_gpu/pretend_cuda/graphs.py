"""CUDA graphs: capturing changes nothing, and a replay runs the same operators on the same memory."""

import contextlib

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from pretend_cuda.cards import state, storage_of, tensors_in


class Graph(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.contents_before = {}

    def __torch_dispatch__(self, operator, _, arguments=(), named=None):
        named = named or {}
        if operator is torch.ops.aten._local_scalar_dense.default:
            return operator(*arguments)
        with torch._C.DisableTorchFunction():
            for tensor in tensors_in([arguments, named]):
                if not tensor.is_meta and storage_of(tensor) not in self.contents_before:
                    self.contents_before[storage_of(tensor)] = storage_of(tensor).clone()
            given = detached(arguments), {key: detached(value) for key, value in named.items()}
            found = operator(*arguments, **named)
            if not operator.is_view and torch.Tag.inplace_view not in operator.tags:
                self.calls.append((operator, *given, [each.detach() for each in tensors_in(found)]))
        return found

    def replay(self):
        with torch._C.DisableTorchFunction(), torch.no_grad(), torch._C._DisableAutocast():
            for operator, arguments, named, outputs in self.calls:
                for kept, new in zip(outputs, tensors_in(operator(*arguments, **named)), strict=False):
                    if not kept.is_meta and kept.data_ptr() != new.data_ptr():
                        kept.copy_(new)


def detached(value):
    """So that a tensor keeps pointing to the memory that it has now."""
    if isinstance(value, Tensor):
        return value.detach()
    return type(value)(map(detached, value)) if type(value) in (list, tuple) else value


@contextlib.contextmanager
def capturing(graph, *_, **__):
    random = torch.get_rng_state()
    state.is_capturing = True
    try:
        with graph:
            yield
    finally:
        state.is_capturing = False
        torch.set_rng_state(random)
        for storage, before in graph.contents_before.items():
            storage.copy_(before)
        graph.contents_before.clear()
