"""CUDA graphs and forking beside the plain way, on this card: do they agree with it, and are they faster?"""

import time
from multiprocessing import get_context
from typing import Any

import numpy as np

from wcst.doctor.finding import Finding
from wcst.engine.estimate.processes import fresh_processes

_STEPS_AN_EPOCH, _EPOCHS = 8, 3
_TOLERANCE = 1e-3  # Both ways launch the same kernels. Only one without a deterministic version may differ.
_NOISE = 1.1  # A ratio of two timings that means nothing.
_TINY = {"model": "ffnet", "options": {"hidden": [8]}, "image_size": 8, "batch": 16, "classes": 2}


def graphs(name: str, model: dict[str, Any], is_on: bool) -> Finding:
    """`model` is as `estimate.speed.measure` takes it, and `is_on` is the study's setting."""
    from wcst.networks.training.graphs import can_replay

    if not can_replay(_build(model)):
        return Finding("ok", "graphs", f"{name} has layers or hooks of its own, so it runs without graphs.")
    try:
        expected, found = (_train(model, "float32", replay)[0] for replay in (False, True))
        plain, replayed = (_train(model, model["precision"], replay)[1] for replay in (False, True))
    except Exception as error:  # Whatever it is, the study would meet it too.
        return _broken("graphs", f"{name} stops with graphs: {_words(error)}", is_on)
    if not np.allclose(found, expected, rtol=_TOLERANCE, atol=0):
        return _broken("graphs", f"{name} has other losses with graphs than without.", is_on)
    text = f"{name} has the same losses; a step takes {1e3 * replayed:.1f} ms, and {1e3 * plain:.1f} without."
    return _sound("graphs", text, plain / replayed, is_on)


def forking(card: str, is_on: bool) -> Finding:
    """A tiny job in a fresh process, and in one forked from a process that has imported torch."""
    expected, fresh = _tiny_job(card, "spawn")
    get_context("forkserver").set_forkserver_preload(["pandas", "torch._dynamo"])
    try:
        _tiny_job(card, "forkserver")  # The first one waits for the server's imports.
        found, forked = _tiny_job(card, "forkserver")
    except Exception as error:
        return _broken("fork", f"a forked job stops: {_words(error)}", is_on)
    if found != expected:
        return _broken("fork", "a forked job has other losses than a fresh one.", is_on)
    text = f"a tiny job has the same losses; it takes {forked:.1f} s, and {fresh:.1f} unforked."
    return _sound("fork", text, fresh / forked, is_on)


def _broken(key: str, text: str, is_on: bool) -> Finding:
    if is_on:
        return Finding("FAILS", key, f"{text} Set compute: {{{key}: false}}.")
    return Finding("note", key, f"{text} Leave compute.{key} off.")


def _sound(key: str, text: str, times_faster: float, is_on: bool) -> Finding:
    if times_faster > _NOISE and not is_on:
        return Finding("note", key, f"{text} Set compute: {{{key}: true}}.")
    if times_faster < 1 / _NOISE and is_on:
        return Finding("note", key, f"{text} Set compute: {{{key}: false}}.")
    return Finding("ok", key, text)


def _words(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


def _tiny_job(card: str, start_method: str) -> tuple[list[float], float]:
    """Its losses, and its seconds from before its process starts."""
    start = time.perf_counter()
    with fresh_processes(1, start_method) as pool:
        losses, _ = pool.submit(_train, _TINY, "float32", False, card).result()
        return losses, time.perf_counter() - start


def _build(model: dict[str, Any]) -> Any:
    from wcst.networks.loading.build import build_model

    return build_model(model["model"], model["classes"], image_size=model["image_size"], **model["options"])


def _train(
    model: dict[str, Any], precision: Any, replay: bool, card: str = "cuda"
) -> tuple[list[float], float]:
    """Each epoch's loss on noise, and the seconds of a step after the first epoch."""
    import torch

    from wcst.networks.training.device import take_device
    from wcst.networks.training.graphs import use_graphs
    from wcst.networks.training.loop import train
    from wcst.networks.training.settings import TrainSettings

    device, count, side = take_device(card), _STEPS_AN_EPOCH * model["batch"], model["image_size"]
    noise = torch.randn(count, 3, side, side, device=device, generator=torch.Generator(device).manual_seed(0))
    data = noise, torch.arange(count) % model["classes"]
    settings = TrainSettings(_EPOCHS, model["batch"], "sgd", 1e-3, precision=precision)
    use_graphs(replay)
    try:
        history = train(_build(model), data, settings, device=device, watch=lambda _: time.perf_counter())
    finally:
        use_graphs(False)
    clock = [seconds for _, seconds in history.watched]
    return history.losses, (clock[-1] - clock[1]) / (_STEPS_AN_EPOCH * (_EPOCHS - 1))
