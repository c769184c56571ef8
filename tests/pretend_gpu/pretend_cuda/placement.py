"""Each of torch's functions, with CUDA's rules on where its arguments are and where its results go."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from pretend_cuda.cards import card_named, card_of, put_on, storage_of, tensors_in, wait

READ_BY_THE_HOST = {
    *("item", "tolist", "nonzero", "unique", "equal", "allclose", "masked_select"),
    *("__bool__", "__int__", "__float__", "__index__", "__format__", "__repr__"),
}
MAY_MIX_DEVICES = {
    *("copy_", "_foreach_copy_", "view_as", "expand_as", "reshape_as"),
    *("backward", "grad", "_has_compatible_shallow_copy_type"),
}


class Placement(TorchFunctionMode):
    def __torch_function__(self, function, _, arguments=(), named=None):
        named, name = dict(named or {}), getattr(function, "__name__", "")
        if name == "_parse_to":
            return function(*arguments, **named)
        if name in ("__get__", "__set__"):
            return attribute(function, *arguments)
        if name in ("to", "cuda", "cpu", "type_as") and not arguments[0].is_meta:
            return move(function, arguments, named)

        tensors = [*tensors_in(arguments), *tensors_in(named)]
        card = card_of_result(name, arguments, tensors)
        if named.get("device") is not None:
            card = card_named(named["device"])
            if card is not None:
                named["device"] = "cpu"
                if name in ("tensor", "as_tensor"):
                    wait()
                    return put_on(card, function(*arguments, **named).clone())
        if (generator := named.get("generator")) and getattr(generator, "card", None) != card:
            raise RuntimeError("Expected the generator and the tensor to have one device type")
        if card is None:
            return function(*arguments, **named)

        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy. Use Tensor.cpu() first.")
        if name == "batch_norm" and any(each.data_ptr() % 16 for each in tensors[1:]):
            raise RuntimeError("CUDA error: misaligned address")
        if name in READ_BY_THE_HOST:
            wait()
        found = function(*arguments, **named)
        # A number on the CPU may be an argument anywhere, and stays there even if it is returned.
        numbers = {storage_of(each).data_ptr() for each in tensors if not each.ndim and card_of(each) is None}
        put_on(
            card,
            [each for each in tensors_in(found) if not numbers or storage_of(each).data_ptr() not in numbers],
        )
        return found


def card_of_result(name, arguments, tensors):
    cards = {card_of(each) for each in tensors} - {None}
    if name in ("__getitem__", "__setitem__"):
        card, indices = card_of(arguments[0]), [*tensors_in(arguments[1])]
        if any(card_of(each) not in (None, card) for each in indices):
            raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
        if card is not None and any(each.dtype == torch.bool or card_of(each) is None for each in indices):
            wait()
        return card
    if name in MAY_MIX_DEVICES:
        if name == "copy_" and cards and None in map(card_of, arguments[:2]):
            wait()
        if isinstance(arguments[0], Tensor):
            return card_of(arguments[0])
    elif len(cards) > 1 or (cards and any(map(is_array_on_the_cpu, tensors))):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {name}")
    return next(iter(cards), None)


def is_array_on_the_cpu(tensor):
    return card_of(tensor) is None and tensor.ndim and not tensor.is_meta


def attribute(function, tensor, *value):
    """`function` gets the attribute or, with a `value`, sets it."""
    name, card = getattr(function.__self__, "__name__", ""), card_of(tensor)
    is_gradient = name in ("grad", "_grad")
    if value:
        if is_gradient and value[0] is not None and card_of(value[0]) != card:
            raise RuntimeError("attempting to assign a gradient with another device")
        return function(tensor, *value)
    if card is not None and name in ("device", "is_cuda", "is_cpu"):
        return {"device": torch.device("cuda", card), "is_cuda": True, "is_cpu": False}[name]
    return put_on(card, function(tensor)) if is_gradient else function(tensor)


def move(function, arguments, named):
    tensor, *rest = arguments
    if function.__name__ == "cpu":
        return moved(tensor, None)
    if function.__name__ == "cuda":
        device = rest[0] if rest else named.get("device")
        return moved(tensor, card_named("cuda" if device is None else device))
    copy = named.pop("copy", False)
    if rest and isinstance(rest[0], Tensor):
        return moved(tensor, card_of(rest[0]), rest[0].dtype, copy)
    device, dtype, _, layout = torch._C._nn._parse_to(*rest[:3], **named)
    if device is not None and device.type == "meta":
        return function(*arguments, **named)
    card = card_of(tensor) if device is None else card_named(device)
    return moved(tensor, card, dtype, copy, layout or torch.preserve_format)


def moved(tensor, card, dtype=None, copy=False, layout=torch.preserve_format):
    crosses = card != card_of(tensor)
    if crosses and None in (card, card_of(tensor)):
        wait()
    return put_on(card, tensor.to(dtype=dtype or tensor.dtype, copy=copy or crosses, memory_format=layout))
