"""Solutions and curves that earlier jobs trained."""

from typing import Any

from torch import nn

from wcst.pipeline.workbench import Workbench
from wcst.training.weights import read_weights


def load_solution(bench: Workbench, index: int = 0) -> tuple[nn.Module, dict[str, Any]]:
    """A solution, and its notes: its `cue`, and whether it `converged`."""
    path = bench.task.inputs["solution"][index]
    return bench.model(path), read_weights(path)[1]
