"""The audit of predictions at a million rows and beside fairlearn, and its memory for many pictures.

python -m benchmarks.audit [table] [groups] [fairlearn] [pictures] [copies]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

import wcst

ROWS, MANY_ROWS, CLASSES, RESAMPLES = 10_000, 1_000_000, 10, 100
GROUPED_ROWS = 200_000
PICTURES = (20_000, 200_000)
_COMMAND = """
import atexit, sys
from wcst.cli.main import main
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
main()
"""


def make_table(rows: int) -> pd.DataFrame:
    """Seven discrete cues and three continuous ones. The model follows the first on a fifth of the rows."""
    random = np.random.default_rng(0)
    label = random.integers(CLASSES, size=rows)
    cues = {f"discrete_{i}": random.integers(n, size=rows) for i, n in enumerate((2, 3, 4, 5, 8, 12, 20))}
    cues |= {f"continuous_{i}": random.normal(size=rows).round(4) for i in range(3)}
    prediction = np.where(random.random(rows) < 0.2, cues["discrete_0"], label)
    return pd.DataFrame({"label": label, "prediction": prediction, **cues})


def with_scores(table: pd.DataFrame) -> pd.DataFrame:
    """A probability for each class in place of the prediction, with all the digits of a 32-bit float."""
    logits = (
        np.random.default_rng(1).normal(size=(len(table), CLASSES)) + 4 * np.eye(CLASSES)[table["prediction"]]
    )
    scores = pd.DataFrame(special.softmax(logits, axis=1).astype(np.float32)).add_prefix("p_")
    return table.drop(columns="prediction").join(scores)


def peak(status: str) -> float:
    """In MB. Not from getrusage, whose peak starts at the parent's."""
    return int(status.partition("VmHWM:")[2].split()[0]) / 1e3


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    result = job()
    return time.process_time() - start, result


def fresh(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def in_memory() -> tuple[float, float]:
    table, audit = with_scores(make_table(MANY_ROWS)), wcst.audit
    seconds, _ = timed(lambda: audit(table, "label", [f"p_{label}" for label in range(CLASSES)]))
    return seconds, peak(Path("/proc/self/status").read_text())


def at_scale() -> dict[str, float]:
    seconds, memory = fresh(in_memory)
    print(
        f"wcst.audit, {MANY_ROWS:,} rows × 10 cues, with scores: {seconds:.1f} s CPU, {memory:.0f} MB at most"
    )
    with tempfile.TemporaryDirectory() as folder:
        with_scores(make_table(MANY_ROWS)).to_csv(path := Path(folder, "table.csv"), index=False)
        words = ["audit", str(path), "--label", "label", "--predictions", "p_*", "--json"]
        start, command = os.times(), [sys.executable, "-c", _COMMAND, *words]
        memory = peak(subprocess.run(command, capture_output=True, text=True, check=True).stderr)
        _, _, user, system, wall = np.subtract(os.times(), start)
    print(f"wcst audit, from CSV: {user + system:.1f} s CPU, {wall:.1f} s wall, {memory:.0f} MB at most")
    return {}


def with_groups() -> dict[str, float]:
    """The time must not grow with a cue's levels. A patient's ten rows are of several classes."""
    table, audit = make_table(GROUPED_ROWS)[["label", "prediction"]], wcst.audit
    table["patient"] = np.arange(GROUPED_ROWS) // 10
    for levels in (5, 50, 500):
        table["site"] = pd.Categorical(np.random.default_rng(0).integers(levels, size=GROUPED_ROWS))
        seconds, _ = timed(lambda: audit(table, "label", "prediction", group="patient"))
        print(f"{GROUPED_ROWS:,} rows with --group, and a cue of {levels} levels: {seconds:.2f} s CPU")
    return {}


def beside_fairlearn() -> dict[str, float]:
    """Each group's accuracy with an interval.

    fairlearn gets the continuous cues already cut, and finds no pull.
    """
    from fairlearn import __version__
    from fairlearn.metrics import MetricFrame

    table, audit = make_table(ROWS), wcst.audit
    ours, found = min(
        (timed(lambda: audit(table, "label", "prediction")) for _ in range(3)), key=lambda run: run[0]
    )

    def lowest(name: str) -> float:
        frame = MetricFrame(
            metrics=lambda true, predicted: np.mean(np.asarray(true) == np.asarray(predicted)),
            y_true=table["label"],
            y_pred=table["prediction"],
            sensitive_features=pd.DataFrame({"class": table["label"], "level": found.levels[name].codes}),
            n_boot=RESAMPLES,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
        return frame.by_group.min()

    theirs, worst = timed(lambda: min(map(lowest, found.levels)))
    if not np.isclose(worst, found.worst_group["accuracy"]):
        raise SystemExit(f"The worst groups differ: {worst} and {found.worst_group}.")
    print(
        f"{ROWS:,} rows: fairlearn {__version__} with {RESAMPLES} resamples {theirs:.1f} s CPU, wcst "
        f"{ours:.2f} s"
    )
    print(f"  wcst is {theirs / ours:.0f} times as fast, and the worst group is the same")
    return {"audit": theirs / ours}


def stream(folder: Path, count: int) -> float:
    from wcst.auditing.inputs.files import ImageFiles
    from wcst.auditing.inputs.listing import Listing
    from wcst.auditing.inputs.stream import temporary_rows
    from wcst.auditing.model.loading import obtain
    from wcst.auditing.model.predict import predict
    from wcst.networks.loading.spec import ModelSpec

    classifier = obtain(ModelSpec("benchmarks.planting:small", str(folder / "weights.pt")), ["a", "b"])
    rows = pd.DataFrame({"file": [f"{row % 1000}.bmp" for row in range(count)], "label": "a"})
    with temporary_rows(count) as kept:
        predict(classifier, ImageFiles(Listing(rows, [], {}, pd.DataFrame(), []), folder), kept)
    return peak(Path("/proc/self/status").read_text())


def streaming() -> dict[str, float]:
    """The step that reads every picture. A thousand files are listed over and over."""
    import torch
    from PIL import Image

    from benchmarks.planting import SIZE, small

    with tempfile.TemporaryDirectory() as folder:
        torch.save(small(2).state_dict(), Path(folder, "weights.pt"))
        for row, pixels in enumerate(
            np.random.default_rng(0).integers(256, size=(1000, SIZE, SIZE, 3), dtype="u1")
        ):
            Image.fromarray(pixels).save(Path(folder, f"{row}.bmp"))
        for count in PICTURES:
            print(
                f"predicting and embedding {count:,} pictures: {fresh(stream, Path(folder), count):.0f} "
                "MB at most"
            )
    return {}


def neighbours() -> dict[str, float]:
    """The one step of the search for copies that depends on the number of training images."""
    from wcst.auditing.copies import MOST_CHECKED, Space, _nearest
    from wcst.auditing.inputs.stream import temporary_rows

    for count in PICTURES:
        with temporary_rows(MOST_CHECKED + count) as kept:
            rows = np.arange(MOST_CHECKED + count)
            for chunk in np.array_split(rows, 50):
                kept.put(
                    chunk.tolist(),
                    features=np.random.default_rng(chunk[0]).random((len(chunk), 512), np.float32),
                )
            seconds, _ = timed(
                partial(_nearest, Space(kept["features"], 5), rows[:MOST_CHECKED], rows[MOST_CHECKED:])
            )
        print(f"the neighbours of {MOST_CHECKED:,} images among {count:,}: {seconds:.1f} s CPU")
    return {}


ROWS_BY_NAME = {
    "table": at_scale,
    "groups": with_groups,
    "fairlearn": beside_fairlearn,
    "pictures": streaming,
    "copies": neighbours,
}


def main(wanted: list[str] | None = None) -> dict[str, float]:
    """Print the measurements, and return the row `audit`: times faster than fairlearn."""
    return {
        key: ratio
        for name in wanted or ["table", "groups", "fairlearn"]
        for key, ratio in ROWS_BY_NAME[name]().items()
    }


if __name__ == "__main__":
    main(sys.argv[1:])
