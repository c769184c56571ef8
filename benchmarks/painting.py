"""How much painted cues slow a preference run: python -m benchmarks.painting

A run paints each picture once, as it reads its split, so the cost is a share of the whole run and not of a
step. Whole runs would take hours on a CPU. So this times the reading and a few epochs, with and without
paint, and scales the epochs to the paper's number.
"""

import time

import numpy as np
import torch

from benchmarks.workload import CLASSES, paper_model, sprites
from wcst import CueRule, Dataset, Split, SplitSettings, TrainSettings, make_split, train
from wcst.data.images import ArrayImages, Palette
from wcst.data.painting.painters import PAINTERS
from wcst.engine.jobs.workbench import keep_freed_memory
from wcst.networks.training.device import choose_device

_SPRITES = 6000
_PAPER = TrainSettings()
_SIZES = SplitSettings(test_per_cell=900)  # With two cues, as many test pictures as the paper's four have.
_TIMED_STEPS = 18


def masks() -> Dataset:
    """dSprites as a study has them: one channel, which is coloured when a batch is made."""
    part = sprites(_SPRITES, diagonal=False)
    table = Dataset.from_arrays(part.rgb(), {"shape": part.labels}).table
    colors = dict(zip(("red", "green", "blue"), (255 * np.eye(CLASSES, dtype=int)).tolist(), strict=True))
    return Dataset(ArrayImages(part.pixels, Palette("color", colors)), table)


def seconds_to_read(split: Split) -> float:
    """Those of the parts that a preference run reads, scaled to the paper's number of pictures."""
    start = time.process_time()
    pictures = len(split.diagonal) + len(split.test)
    wanted = _SIZES.diagonal_size + CLASSES**2 * (_SIZES.test_per_cell or 0)
    return (time.process_time() - start) * wanted / pictures


def training_clock() -> float:
    """On a CPU, each thread's own seconds. Other programs move the wall clock by more than paint does."""
    if choose_device().type == "cpu":
        return time.process_time() / torch.get_num_threads()
    return time.perf_counter()


def seconds_to_train(splits: list[Split]) -> np.ndarray:
    """For the FFnet, whose steps are the shortest. The splits take turns, so that both meet the same load."""
    models = [paper_model("ffnet") for _ in splits]
    steps: list[list[float]] = [[] for _ in splits]
    for _ in range(3):
        for model, split, seconds in zip(models, splits, steps, strict=True):
            batch = split.diagonal.thinned(_PAPER.batch_size)[: _PAPER.batch_size]
            settings = TrainSettings(_TIMED_STEPS // 3 + 1)
            watched = train(model, batch, settings, watch=lambda _: training_clock()).watched
            seconds += np.diff([clock for _, clock in watched])[1:].tolist()  # The first step warms up.
    return np.median(steps, axis=1) * _PAPER.epochs * _SIZES.diagonal_size / _PAPER.batch_size


def main() -> dict[str, float]:
    """Print the timings, and return the row `painting`: a bare run's time over the slowest painted one's."""
    keep_freed_memory()
    dataset = masks()
    bare = make_split(dataset, ["shape", "color"], _SIZES)
    reading = {"nothing": seconds_to_read(bare)}
    for paint in PAINTERS:
        split = make_split(dataset, ["shape", "mark"], _SIZES, rules={"mark": CueRule(paint=paint)})
        reading[paint] = seconds_to_read(split)
    print("seconds to read a run's pictures, painted with", *(f"{n}: {s:.2f}" for n, s in reading.items()))
    training = seconds_to_train([bare, split])
    without, slowest = reading["nothing"] + training[0], max(reading.values()) + training[1]
    more = slowest / without - 1
    print(f"painting: an FFnet's run takes {slowest:.0f} s, and {without:.0f} s bare ({more:+.1%})")
    return {"painting": round(without / slowest, 3)}


if __name__ == "__main__":
    main()
