"""How fast this machine runs a study's models, measured in processes side by side as its jobs will be."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any

MOST_TIMED = 4
"""So many at once show how jobs slow each other, without needing memory for one a core."""
_SECONDS_EACH = 1.0
_LARGEST_CPU_BATCH = 32  # A larger one is hardly faster, and takes long to time.


@dataclass(frozen=True)
class Speed:
    trained: float
    scored: float
    """Seconds an image."""
    parameters: int


@dataclass(frozen=True)
class Machine:
    device: str
    start: float
    """The seconds before a job that runs a model begins its work."""
    speeds: list[Speed]


def measure(
    models: list[dict[str, Any]],
    device: str,
    threads: int,
    workers: int,
    start: str = "spawn",
    graphs: bool = False,
) -> Machine:
    """Each model has `model`, `options`, `image_size`, `classes`, `batch` and `precision`."""
    with ProcessPoolExecutor(workers, get_context(start)) as pool:
        running = [
            pool.submit(_measure, models, device, threads, graphs, time.time()) for _ in range(workers)
        ]
        return running[0].result()


def _measure(
    models: list[dict[str, Any]], wanted: str, threads: int, graphs: bool, launched: float
) -> Machine:
    import torch

    from wcst.engine.jobs.workbench import keep_freed_memory
    from wcst.networks.loading.build import build_model
    from wcst.networks.training.device import choose_device
    from wcst.networks.training.graphs import use_graphs
    from wcst.networks.training.inference import outputs
    from wcst.networks.training.loop import train
    from wcst.networks.training.optimizers import make_optimizer
    from wcst.networks.training.pictures import Pictures
    from wcst.networks.training.settings import TrainSettings

    sys.path.insert(0, str(Path.cwd()))  # The user's own model.
    keep_freed_memory()
    torch.set_num_threads(threads)
    use_graphs(graphs)
    device = choose_device(wanted)
    make_optimizer([torch.nn.Parameter(torch.zeros(1, device=device))], TrainSettings())
    start = time.time() - launched

    def speed(
        model: str, options: dict[str, Any], image_size: int, classes: int, batch: int, precision: Any
    ) -> Speed:
        torch.cuda.empty_cache()
        network = build_model(model, classes, image_size=image_size, **options).to(device)
        batch, steps = (min(batch, _LARGEST_CPU_BATCH), 2) if device.type == "cpu" else (batch, 8)
        images = torch.randn(steps * batch, 3, image_size, image_size, device=device)
        pictures = Pictures(images, torch.arange(len(images), device=device) % classes)
        scoring = _seconds(lambda: outputs(network, pictures).sum().item())
        settings = TrainSettings(
            min(max(round(_SECONDS_EACH / 3 / scoring), 2), 30), batch, precision=precision
        )
        clock = train(network, pictures, settings, device=device, watch=lambda _: time.perf_counter()).watched
        training = (clock[-1][1] - clock[1][1]) / (settings.epochs - 1)
        return Speed(
            training / len(images), scoring / len(images), sum(p.numel() for p in network.parameters())
        )

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    return Machine(name, start, [speed(**model) for model in models])


def _seconds(work: Callable[[], object]) -> float:
    work()
    start, count = time.perf_counter(), 0
    while not count or time.perf_counter() - start < _SECONDS_EACH / 3:
        work()
        count += 1
    return (time.perf_counter() - start) / count
