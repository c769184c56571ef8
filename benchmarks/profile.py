"""Where a CPU's time goes, and how near its arithmetic limit that is: python -m benchmarks.profile"""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch
from torch.profiler import profile

from benchmarks.compare import TRAINING
from benchmarks.workload import paper_model, sprites
from wcst.engine.jobs.workbench import keep_freed_memory
from wcst.experiments.curvature.measure_hessian import hessian_trace
from wcst.experiments.surface.measure import loss_surface
from wcst.networks.training.loop import train

_PRODUCTS = ("convolution", "mm", "attention")


def peak_gflops(side: int = 2048) -> float:
    matrix, best = torch.randn(side, side), float("inf")
    for _ in range(6):
        start = time.perf_counter()
        matrix @ matrix
        best = min(best, time.perf_counter() - start)
    return 2 * side**3 / best / 1e9


def report(name: str, work: Callable[[], object]) -> None:
    with profile(with_flops=True) as profiler:
        work()
    events = sorted(profiler.key_averages(), key=lambda event: -event.self_cpu_time_total)
    total = sum(event.self_cpu_time_total for event in events)
    products = sum(e.self_cpu_time_total for e in events if any(word in e.key for word in _PRODUCTS))
    top = ", ".join(f"{e.key.removeprefix('aten::')} {e.self_cpu_time_total / total:.0%}" for e in events[:4])
    print(f"{name}: {products / total:.0%} in convolutions, matrix products and attention; {top}")
    if name == "surface":  # The profiler counts no backward convolutions, so only a forward pass has a rate.
        print(f"  {sum(event.flops for event in events) / total / 1e3:.0f} GFLOP/s")


if __name__ == "__main__":
    keep_freed_memory()
    print(f"a large float32 matrix product: {peak_gflops():.0f} GFLOP/s")
    pictures = sprites(500)
    for name, settings in TRAINING.items():
        report(
            f"train_{name}",
            partial(train, paper_model(name), pictures, replace(settings, epochs=2), device="cpu"),
        )
    report("surface", partial(loss_surface, paper_model("resnet20"), pictures[:256], points=3, device="cpu"))
    report("trace", partial(hessian_trace, paper_model("resnet20"), pictures[:64], probes=2, device="cpu"))
