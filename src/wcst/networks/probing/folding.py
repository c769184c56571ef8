"""Folding frozen BatchNorm layers into the convolutions before them, which saves a pass over memory."""

import copy
from collections import Counter

import torch
from torch import fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights


class Folded:
    """A twin of a model in eval mode. `refresh` gives it the model's current weights and statistics."""

    def __init__(self, model: nn.Module) -> None:
        self._model = model
        pairs = _foldable(model)
        # The twin shares every tensor with the model, but for the folded convolutions' own.
        shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
        self._twin = copy.deepcopy(model, shared) if pairs else model
        self._layers = []
        for convolution, norm in pairs:
            folded = self._twin.get_submodule(convolution)
            self._twin.set_submodule(norm, nn.Identity())
            self._layers.append((model.get_submodule(convolution), model.get_submodule(norm), folded))

    @torch.no_grad()
    def refresh(self) -> nn.Module:
        for convolution, norm, folded in self._layers:
            statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
            weights = convolution.weight, convolution.bias
            folded.weight, folded.bias = fuse_conv_bn_weights(*weights, *statistics)  # type: ignore[arg-type]
        return self._twin


def _foldable(model: nn.Module) -> list[tuple[str, str]]:
    """Names of each convolution and the BatchNorm that alone reads it, where both are called just once."""
    layers = dict(model.named_modules())
    if not any(type(layer) is nn.BatchNorm2d for layer in layers.values()):
        return []
    if any("forward" in vars(layer) for layer in layers.values()):  # A copy would still run the original.
        return []
    try:
        calls = [node for node in fx.Tracer().trace(copy.deepcopy(model)).nodes if node.op == "call_module"]
    except Exception:  # Tracing runs the user's code on stand-ins. A model that cannot take it stays whole.
        return []
    uses = Counter(node.target for node in calls)

    def lone(node: fx.Node, kind: type[nn.Module]) -> bool:
        layer = layers[str(node.target)] if node in calls and uses[node.target] == 1 else None
        return (
            layer is not None and type(layer) is kind and not layer._forward_hooks | layer._forward_pre_hooks
        )

    return [
        (str(node.target), str(reader.target))
        for node in calls
        for reader in node.users
        if len(node.users) == 1
        and lone(node, nn.Conv2d)
        and lone(reader, nn.BatchNorm2d)
        and layers[reader.target].track_running_stats
    ]
