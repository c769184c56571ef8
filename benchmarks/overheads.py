"""A job's start, its memory as the data set grows, and one figure redrawn. These need the whole install."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from wcst.home import Home

_TORCH_ALONE = "import torch; torch.optim.Adam([torch.zeros(1, requires_grad=True)])"
_WCST = [sys.executable, "-m", "wcst"]


def _run(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=log, stderr=log).pid, 0)
    if status:
        raise RuntimeError((folder / "log").read_text())
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def _study(folder: Path, positions: int) -> tuple[list[str], list[str]]:
    """Build a study of one tiny run. Return its command, and the command of that run alone."""
    name = f"positions{positions}"
    study = {
        "name": name,
        "run": {"architectures": ["resnet20"], "experiments": ["preference"]},
        "datasets": {"dsprites": {"positions": positions, "cue_sets": {"without_dominant": None}}},
        "preference": {"epochs": 1, "curve_points": 2},
    }
    (folder / f"{name}.yaml").write_text(json.dumps(study))
    command = [*_WCST, "run", "smoke", name]
    _run(command, folder)
    script = str(Home.installed().runner)
    return command, [
        sys.executable,
        script,
        f"results/{name}",
        "train",
        "dsprites/all/resnet20/seed0",
        "1",
        "job",
    ]


def _median(measure: Callable[[], float]) -> str:
    seconds = [measure() for _ in range(5)]
    return f"{np.median(seconds):.2f} s ({min(seconds):.2f} to {max(seconds):.2f})"


def main() -> None:
    if importlib.util.find_spec("snakemake") is None:
        print("The overheads are those of the pipeline, and Snakemake is not installed: skipped.")
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (study, small), (_, large) = _study(folder, 6), _study(folder, 19)

        def redraw() -> float:
            (folder / "results/positions6/figures/preference.png").unlink()
            return _run(study, folder)[0]

        def start() -> float:
            return _run(small, folder)[0] - _run([sys.executable, "-c", _TORCH_ALONE], folder)[0]

        print(f"one figure and the report redrawn, whole command: {_median(redraw)}")
        print(f"a whole tiny training job, beyond importing torch and making an optimiser: {_median(start)}")
        less, more = _run(small, folder)[1], _run(large, folder)[1]
        print(
            f"its memory: {less:.0f} MB, and {more:.0f} MB with ten times the data set ({more / less:.2f}×)"
        )
