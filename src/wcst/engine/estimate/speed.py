"""How fast this machine runs a study's models, measured in processes side by side as its jobs will be.

torch is imported only in those processes.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wcst.engine.estimate.processes import fresh_processes

if TYPE_CHECKING:
    import torch

    from wcst.networks.training.pictures import Pictures

MOST_TIMED = 4
"""So many at once show how jobs slow each other, without needing memory for one a core."""
_SECONDS_OF_SCORING = 0.15
"""A model is timed on as many images as it scores in this time, so that what an epoch costs once is lost."""
_FIRST_IMAGES = 32
_MOST_IMAGES = 4096
_FEWEST_STEPS_ON_A_CPU = 2
_FEWEST_STEPS_ON_A_GPU = 8


@dataclass(frozen=True)
class Speed:
    trained: float
    """The seconds that training takes for one image."""
    scored: float
    """The seconds that scoring takes for one image."""
    parameters: int


@dataclass(frozen=True)
class Machine:
    device: str
    start: float
    """The seconds that a fresh process takes to import torch and to ready the device."""
    speeds: list[Speed]


def measure(
    models: list[dict[str, Any]],
    device: str,
    threads: int,
    workers: int,
    graphs: bool = False,
) -> Machine:
    """Each model has `model`, `options`, `image_size`, `classes`, `batch` and `precision`."""
    with fresh_processes(workers) as pool:
        side_by_side = [
            pool.submit(_measure, models, device, threads, graphs, launched=time.time())
            for _ in range(workers)
        ]
        return side_by_side[0].result()


def _measure(
    models: list[dict[str, Any]], wanted_device: str, threads: int, graphs: bool, launched: float
) -> Machine:
    import torch

    from wcst.engine.jobs.workbench import keep_freed_memory
    from wcst.networks.training.device import take_device
    from wcst.networks.training.graphs import use_graphs
    from wcst.networks.training.optimizers import make_optimizer
    from wcst.networks.training.settings import TrainSettings

    sys.path.insert(0, str(Path.cwd()))  # The user's own model may be here.
    keep_freed_memory()
    torch.set_num_threads(threads)
    use_graphs(graphs)
    device = take_device(wanted_device)
    # The first optimiser imports torch's compiler, which is part of every job's start.
    make_optimizer([torch.nn.Parameter(torch.zeros(1, device=device))], TrainSettings())
    start = time.time() - launched

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"
    return Machine(name, start, [_speed(device, **model) for model in models])


def _speed(
    device: "torch.device",
    model: str,
    options: dict[str, Any],
    image_size: int,
    classes: int,
    batch: int,
    precision: Any,
) -> Speed:
    import torch

    from wcst.networks.loading.build import build_model
    from wcst.networks.training.loop import train
    from wcst.networks.training.pictures import Pictures
    from wcst.networks.training.settings import TrainSettings

    def noise(count: int) -> Pictures:
        images = torch.randn(count, 3, image_size, image_size, device=device)
        return Pictures(images, torch.arange(count, device=device) % classes)

    torch.cuda.empty_cache()
    network = build_model(model, classes, image_size=image_size, **options).to(device)
    affordable = min(int(_SECONDS_OF_SCORING / _scoring_seconds(network, noise(_FIRST_IMAGES))), _MOST_IMAGES)
    fewest_steps = _FEWEST_STEPS_ON_A_GPU
    if device.type == "cpu":
        # A slow model is hardly faster in a larger batch, which would take long to time. A quick one is.
        fewest_steps = _FEWEST_STEPS_ON_A_CPU
        batch = min(batch, max(_FIRST_IMAGES, affordable // fewest_steps))
    pictures = noise(batch * max(fewest_steps, affordable // batch))

    # The first epoch warms up, and the second is timed.
    settings = TrainSettings(2, batch, precision=precision)
    history = train(network, pictures, settings, device=device, watch=lambda _: time.perf_counter())
    ended_at = dict(history.watched)
    return Speed(
        trained=(ended_at[2] - ended_at[1]) / len(pictures),
        scored=_scoring_seconds(network, pictures),
        parameters=sum(weights.numel() for weights in network.parameters()),
    )


def _scoring_seconds(network: "torch.nn.Module", pictures: "Pictures") -> float:
    """For one image, in the quicker of two passes: the first with a new shape is slow."""
    from wcst.networks.training.inference import outputs

    passes = []
    for _ in range(2):
        start = time.perf_counter()
        outputs(network, pictures).sum().item()  # Reading the sum waits for a GPU.
        passes.append(time.perf_counter() - start)
    return min(passes) / len(pictures)
