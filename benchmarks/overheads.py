"""A job's start, its memory as the data set grows, and one figure redrawn. These need the whole install."""

import importlib.util
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

_RUN = "runs/dsprites/all/resnet20/seed0/accuracy.csv"
_TORCH_ALONE = "import torch; torch.optim.Adam([torch.zeros(1, requires_grad=True)])"
# A child's peak starts at its parent's, so a small process has to stand between.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""
_WCST = [sys.executable, "-m", "wcst"]


def _run(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


def _peak_megabytes(command: list[str], folder: Path) -> float:
    return int(subprocess.check_output([sys.executable, "-c", _PEAK, *command], cwd=folder)) / 1e3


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
    return command, [*command, "--force", f"results/{name}/{_RUN}"]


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
            return _run([*study, "--forcerun", "draw_preference"], folder)

        def start() -> float:
            _run(small, folder)
            seconds = json.loads((folder / f"results/positions6/{_RUN}.prov.json").read_text())["seconds"]
            return seconds - _run([sys.executable, "-c", _TORCH_ALONE], folder)

        print(f"one figure and the report redrawn, whole command: {_median(redraw)}")
        print(f"a whole tiny training job, beyond importing torch and making an optimiser: {_median(start)}")
        less, more = _peak_megabytes(small, folder), _peak_megabytes(large, folder)
        print(
            f"its memory: {less:.0f} MB, and {more:.0f} MB with ten times the data set ({more / less:.2f}×)"
        )
