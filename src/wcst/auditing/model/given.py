"""A model that a program gives as it is: a module, an exported program, or any function of a batch."""

import threading
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.modules.module import register_module_forward_pre_hook
from torch.utils.data import default_convert

from wcst.auditing.model.classifier import Classifier
from wcst.auditing.predictions.order import GIVEN
from wcst.errors import InputError
from wcst.networks.training.inference import in_eval_mode


def as_classifier(model: Any, likely_classes: int) -> Classifier:
    if isinstance(model, torch.export.ExportedProgram):
        model = model.module()
    if not callable(model):
        raise InputError(f"The model is a {type(model).__name__}. Give the module itself, with its weights.")
    notes = {"classes": [], "order": GIVEN, "input": "as the data gives them", "fetched": {}}
    module = model if isinstance(model, nn.Module) else _Called(model)
    return Classifier(module, torch.as_tensor, notes, likely_classes=likely_classes)


class _Called(nn.Module):
    """Whatever modules the function calls are in eval mode meanwhile, and so keep their statistics."""

    def __init__(self, function: Any) -> None:
        super().__init__()
        self.function = function

    def forward(self, batch: Tensor) -> Any:
        thread = threading.get_ident()
        with ExitStack() as stack:

            def evaluate(module: Any, _: Any = None) -> None:
                is_training = isinstance(module, nn.Module) and getattr(module, "training", False)
                if is_training and threading.get_ident() == thread:
                    stack.enter_context(in_eval_mode(module))

            evaluate(getattr(self.function, "__self__", None))
            stack.callback(register_module_forward_pre_hook(evaluate).remove)
            output = self.function(batch)
            # A runtime such as ONNX's gives arrays.
            return default_convert(output) if isinstance(output, np.ndarray | list) else output
