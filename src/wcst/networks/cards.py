"""This machine's GPUs, for the processes that do not import torch."""

import os
import re
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

_DRIVER_VERSION = Path("/proc/driver/nvidia/version")
_DEVICES = Path("/sys/bus/pci/devices")
_NVIDIA_VENDOR = "0x10de"
_DISPLAY_CLASS = "0x03"
_DRIVER_FILES = [
    Path("/dev/nvidiactl"),
    Path("/dev/dxg"),  # WSL2
    Path("/dev/kfd"),  # ROCm
    Path("/dev/nvmap"),  # Jetson
]
_ASK_TORCH = """
import sys
sys.path.insert(0, sys.argv[1])
from wcst.networks.training.device import cards_to_use, free_megabytes
for card in cards_to_use():
    print(card, free_megabytes(card))
"""


def may_have_gpu() -> bool:
    """Whether it is worth asking torch for a GPU. Where it is not, every part of wcst takes the CPU.

    A card without a driver counts, so that its user can be told why it lies idle.
    """
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):  # By the user or the scheduler.
        return False
    if sys.platform == "win32":  # It has none of the files below.
        return True
    return any(path.exists() for path in _DRIVER_FILES) or _has_nvidia_card()


def _has_nvidia_card() -> bool:
    return any(
        vendor.read_text().strip() == _NVIDIA_VENDOR
        and vendor.with_name("class").read_text().startswith(_DISPLAY_CLASS)
        for vendor in _DEVICES.glob("*/vendor")
    )


@cache
def usable_cards() -> dict[str, int]:
    """Each card to use, and its free megabytes. A child process asks, so that this one needs no torch."""
    if not may_have_gpu():
        return {}
    holds_wcst = str(Path(__file__).parents[2])
    command = [sys.executable, "-P", "-c", _ASK_TORCH, holds_wcst]
    answer = subprocess.run(command, capture_output=True, text=True)
    return {card: int(free) for card, free in re.findall(r"^(cuda:\d+) (\d+)$", answer.stdout, re.MULTILINE)}


class CardSharing:
    """Spreads the jobs that run at once over the cards."""

    def __init__(self) -> None:
        self._jobs: Counter[str] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def least_busy(self) -> Iterator[str | None]:
        """The card that has the fewest jobs, or None if there is no card."""
        with self._lock:
            card = min(usable_cards(), key=self._jobs.__getitem__, default="")
            self._jobs[card] += 1
        try:
            yield card or None
        finally:
            with self._lock:
                self._jobs[card] -= 1


def driver_version() -> str | None:
    if not _DRIVER_VERSION.exists():
        return None
    found = re.search(r"\b\d{3}\.\d+(\.\d+)?", _DRIVER_VERSION.read_text())
    return found[0] if found else None
