"""Balance's three tables against DataEval's default, and at a million rows: python -m benchmarks.balance"""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from wcst.balance import balance, balance_classwise, balance_pairs

ROWS, MANY_ROWS, CLASSES = 100_000, 1_000_000, 10

Factors = dict[str, np.ndarray]
Job = Callable[[Factors, np.ndarray], object]


def make_table(rows: int) -> tuple[Factors, np.ndarray]:
    """Seven discrete factors and three continuous ones, from unrelated to closely tied to the label."""
    random = np.random.default_rng(0)
    label = random.integers(CLASSES, size=rows)
    factors = {
        f"discrete_{i}": np.where(random.random(rows) < i / 10, label % n, random.integers(n, size=rows))
        for i, n in enumerate((2, 3, 4, 5, 8, 12, 20))
    }
    return factors | {f"continuous_{i}": random.normal(label * i / 4) for i in range(3)}, label


def ours(factors: Factors, label: np.ndarray) -> object:
    return balance(factors, label), balance_classwise(factors, label), balance_pairs(factors)


def dataeval_default() -> tuple[str, Job] | None:
    try:
        from dataeval import Metadata, __version__
        from dataeval.bias import Balance
    except ImportError as error:
        print(f"Timing wcst alone: {error}. For the baseline, install dataeval==1.1.4.")
        return None
    warnings.filterwarnings("ignore", ".*binned automatically")
    return __version__, lambda factors, label: Balance().evaluate(Metadata.from_factors(factors, label))


def seconds(job: Job, rows: int, repeats: int = 1) -> np.ndarray:
    """The least wall and CPU time, after a small run that pays for imports and compilation."""
    job(*make_table(1000))
    table, times = make_table(rows), []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        job(*table)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return np.min(times, axis=0)


def at_scale() -> tuple[np.ndarray, float]:
    times = seconds(ours, MANY_ROWS)
    # Not getrusage, whose peak starts at the parent's.
    kilobytes = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return times, int(kilobytes) / 1e3


def main() -> dict[str, float]:
    """Print the timings, and return the row `balance`: times faster than the baseline, if there is one."""
    small = seconds(ours, ROWS, repeats=3)
    print(f"wcst, {ROWS:,} rows: {small[0]:.2f} s wall, {small[1]:.2f} s CPU")
    # A fresh process, so that the peak is Balance's own.
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        large, peak = pool.submit(at_scale).result()
    wall, cpu = large / small
    print(f"wcst, {MANY_ROWS:,} rows: {large[0]:.2f} s wall, {large[1]:.2f} s CPU, {peak:.0f} MB at most")
    print(f"  {wall:.1f} times the wall time, {cpu:.1f} times the CPU time")
    if (baseline := dataeval_default()) is None:
        return {}
    theirs = seconds(baseline[1], ROWS)
    wall, cpu = theirs / small
    print(f"dataeval {baseline[0]}, {ROWS:,} rows: {theirs[0]:.2f} s wall, {theirs[1]:.2f} s CPU")
    print(f"  wcst is {wall:.1f} times as fast by wall time, {cpu:.1f} by CPU time")
    return {"balance": float(wall)}


if __name__ == "__main__":
    main()
