"""Which of several equally good cues will a network learn, and why?

The names here and in `wcst.balance` are the public API (docs/library.md). Each is imported on first use,
so that `import wcst` does not load torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wcst.auditing.predictions import audit
    from wcst.auditing.result import Audit, Findings
    from wcst.data.dataset import Dataset
    from wcst.errors import DivergedError, InputError
    from wcst.models.build import build_model
    from wcst.notebook.figures import plot
    from wcst.notebook.study import Study, load_study
    from wcst.probes.basin import basin
    from wcst.probes.bezier import train_curve
    from wcst.probes.complexity import complexity
    from wcst.probes.curvature import mean_curvature
    from wcst.probes.flatness import flat_radius
    from wcst.probes.hessian import hessian_trace
    from wcst.probes.path import loss_planes, walk_curve
    from wcst.probes.solution import train_solution
    from wcst.probes.surface import loss_surface
    from wcst.splits.make import make_split
    from wcst.splits.part import Part
    from wcst.splits.settings import CueRule, SplitSettings
    from wcst.splits.split import Split
    from wcst.training.accuracy import unbiased_accuracy
    from wcst.training.graphs import use_graphs
    from wcst.training.loop import train
    from wcst.training.settings import TrainSettings

_MODULES = {
    "Audit": "auditing.result",
    "CueRule": "splits.settings",
    "Dataset": "data.dataset",
    "DivergedError": "errors",
    "Findings": "auditing.result",
    "InputError": "errors",
    "Part": "splits.part",
    "Split": "splits.split",
    "SplitSettings": "splits.settings",
    "Study": "notebook.study",
    "TrainSettings": "training.settings",
    "audit": "auditing.predictions",
    "basin": "probes.basin",
    "build_model": "models.build",
    "complexity": "probes.complexity",
    "flat_radius": "probes.flatness",
    "hessian_trace": "probes.hessian",
    "load_study": "notebook.study",
    "loss_planes": "probes.path",
    "loss_surface": "probes.surface",
    "make_split": "splits.make",
    "mean_curvature": "probes.curvature",
    "plot": "notebook.figures",
    "train": "training.loop",
    "train_curve": "probes.bezier",
    "train_solution": "probes.solution",
    "unbiased_accuracy": "training.accuracy",
    "use_graphs": "training.graphs",
    "walk_curve": "probes.path",
}
__all__ = [
    "Audit",
    "CueRule",
    "Dataset",
    "DivergedError",
    "Findings",
    "InputError",
    "Part",
    "Split",
    "SplitSettings",
    "Study",
    "TrainSettings",
    "audit",
    "basin",
    "build_model",
    "complexity",
    "flat_radius",
    "hessian_trace",
    "load_study",
    "loss_planes",
    "loss_surface",
    "make_split",
    "mean_curvature",
    "plot",
    "train",
    "train_curve",
    "train_solution",
    "unbiased_accuracy",
    "use_graphs",
    "walk_curve",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'wcst' has no attribute {name!r}")
    return getattr(importlib.import_module(f"wcst.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
