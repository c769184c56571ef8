"""Compiling a ResNet20 that trains for long on a CPU, which fuses BatchNorm with the operators around it.

The other models spend their time in matrix products, and gain nothing.
"""

import logging
import math
from typing import Any

import torch
from torch import Tensor, nn

from wcst.networks.models.resnet20 import Block
from wcst.networks.training.graphs import can_replay
from wcst.networks.training.pictures import Pictures

WORK_BEFORE_COMPILING = 25_000 * 16 * 64**2
"""In images × width × pixels. Compiling would by then have saved about twice the time that it takes."""


def images_before_compiling(model: nn.Module, pictures: Pictures) -> float:
    """How many images a run trains on plainly, which may be infinite.

    It follows neither the clock nor the epochs that are planned. So a run that stops early never pays, and
    one that is resumed or made longer switches at the same step, and ends with the same bytes.
    """
    block: Any = next((layer for layer in model.modules() if isinstance(layer, Block)), None)
    if block is None or pictures.labels.device.type != "cpu" or not can_replay(model):
        return math.inf
    return WORK_BEFORE_COMPILING / (block.first[0].in_channels * pictures.inputs.shape[2:].numel())


class Compiled(nn.Module):
    """The same model, which runs plainly where it cannot be compiled, as without a C++ compiler."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model
        self._can_compile = True

    def forward(self, batch: Tensor) -> Tensor:
        if self._can_compile:
            try:
                # A borrowed model has compiling turned off, for the sake of second derivatives.
                with torch.compiler.set_stance("default"):
                    return _call_compiled(self.model, batch)
            except Exception as error:  # If the model is at fault, it fails again below.
                self._can_compile = False
                cause = str(error).strip().partition("\n")[0]
                logging.getLogger("wcst").info(f"training goes on without torch.compile ({cause})")
        return self.model(batch)


def _call_compiled(model: nn.Module, batch: Tensor) -> Tensor:
    # As one graph, it fails before it has changed any statistics. A pool of compilers would need memory.
    return torch.compile(_call, fullgraph=True, dynamic=False, options={"compile_threads": 1})(model, batch)


def _call(model: nn.Module, batch: Tensor) -> Tensor:
    return model(batch)
