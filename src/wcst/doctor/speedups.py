"""CUDA graphs and forking beside the plain way, on this card: do they agree with it, and are they faster?"""

import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np

from wcst.doctor.finding import Finding

_STEPS_AN_EPOCH, _EPOCHS = 8, 3
_TOLERANCE = 1e-3  # Both ways launch the same kernels. Only one without a deterministic version may differ.
_SLOWER = 1.1  # Timings this close are noise.
_TINY = {"model": "ffnet", "options": {"hidden": [8]}, "image_size": 8, "batch": 16, "classes": 2}


def graphs(name: str, model: dict[str, Any]) -> Finding:
    """`model` is as `estimate.speed.measure` takes it."""
    from wcst.training.graphs import can_replay

    if not can_replay(_build(model)):
        return Finding("ok", "graphs", f"{name} has layers or hooks of its own, so it runs without graphs.")
    off = "Set compute: {graphs: false}."
    try:
        expected, found = (_train(model, "float32", replay)[0] for replay in (False, True))
        plain, replayed = (_train(model, model["precision"], replay)[1] for replay in (False, True))
    except Exception as error:  # Whatever it is, the study would meet it too.
        return Finding("FAILS", "graphs", f"{name} stops: {' '.join(str(error).split())[:300]} {off}")
    if not np.allclose(found, expected, rtol=_TOLERANCE, atol=0):
        return Finding("FAILS", "graphs", f"{name} has other losses with graphs than without. {off}")
    text = f"{name} has the same losses; a step takes {1e3 * replayed:.1f} ms, and {1e3 * plain:.1f} without."
    if replayed > _SLOWER * plain:
        return Finding("note", "graphs", f"{text} {off}")
    return Finding("ok", "graphs", text)


def forking() -> Iterator[Finding]:
    """A tiny job in a fresh process, and in one forked from a process that has imported torch."""
    off = "Set compute: {fork: false}."
    expected, fresh = _tiny_job("spawn")
    get_context("forkserver").set_forkserver_preload(["pandas", "torch._dynamo"])
    try:
        _tiny_job("forkserver")  # The first one waits for the server's imports.
        found, forked = _tiny_job("forkserver")
    except Exception as error:
        yield Finding("FAILS", "fork", f"a forked job stops: {' '.join(str(error).split())[:300]} {off}")
        return
    if found != expected:
        yield Finding("FAILS", "fork", f"a forked job has other losses than a fresh one. {off}")
    else:
        yield Finding(
            "ok", "fork", f"a tiny job has the same losses in {forked:.1f} s, and {fresh:.1f} unforked."
        )


def _tiny_job(start_method: str) -> tuple[list[float], float]:
    """Its losses, and its seconds from before its process starts."""
    start = time.perf_counter()
    with ProcessPoolExecutor(1, get_context(start_method)) as pool:
        losses, _ = pool.submit(_train, _TINY, "float32", False).result()
        return losses, time.perf_counter() - start


def _build(model: dict[str, Any]) -> Any:
    from wcst.models.build import build_model

    return build_model(model["model"], model["classes"], image_size=model["image_size"], **model["options"])


def _train(model: dict[str, Any], precision: Any, replay: bool) -> tuple[list[float], float]:
    """Each epoch's loss on noise, and the seconds of a step after the first epoch."""
    import torch

    from wcst.training.device import choose_device
    from wcst.training.graphs import use_graphs
    from wcst.training.loop import train
    from wcst.training.settings import TrainSettings

    device, count, side = choose_device("cuda"), _STEPS_AN_EPOCH * model["batch"], model["image_size"]
    noise = torch.randn(count, 3, side, side, device=device, generator=torch.Generator(device).manual_seed(0))
    data = noise, torch.arange(count) % model["classes"]
    settings = TrainSettings(_EPOCHS, model["batch"], "sgd", 1e-3, precision=precision)
    use_graphs(replay)
    try:
        history = train(_build(model), data, settings, device=device, watch=lambda _: time.perf_counter())
    finally:
        use_graphs(True)
    clock = [seconds for _, seconds in history.watched]
    return history.losses, (clock[-1] - clock[1]) / (_STEPS_AN_EPOCH * (_EPOCHS - 1))
