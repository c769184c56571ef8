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

_DRIVER, _DEVICES = Path("/proc/driver/nvidia/version"), Path("/sys/bus/pci/devices")
_NVIDIA_CONTROL = Path("/dev/nvidiactl")
_OTHER_CONTROLS = Path("/dev/dxg"), Path("/dev/kfd")  # WSL2's and ROCm's.
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"
_TRY_EACH_CARD = """
import torch
for index in range(torch.cuda.device_count()):
    try:
        torch.ones(1, device=f"cuda:{index}").add_(1).item()
    except RuntimeError:
        continue
    print(f"cuda:{index}")
"""


def has_driver() -> bool:
    """Whether a job here could find a GPU at all."""
    return not _are_hidden() and any(path.exists() for path in (_NVIDIA_CONTROL, *_OTHER_CONTROLS))


@cache
def usable_cards() -> tuple[str, ...]:
    """The GPUs on which torch can run, by its names for them, which respect CUDA_VISIBLE_DEVICES.

    Only torch knows, so a child process asks it. A machine without any GPU driver is spared those seconds.
    """
    if not has_driver():
        return ()
    answer = subprocess.run([sys.executable, "-P", "-c", _TRY_EACH_CARD], capture_output=True, text=True)
    return tuple(re.findall(r"^cuda:\d+$", answer.stdout, re.MULTILINE))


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


def has_nvidia_card() -> bool:
    """Whether one is plugged in, even without a driver, so that its user can be told why it lies idle."""
    if _are_hidden():
        return False
    return _NVIDIA_CONTROL.exists() or any(
        vendor.read_text().strip() == _NVIDIA
        and vendor.with_name("class").read_text().startswith(_DISPLAY_CLASS)
        for vendor in _DEVICES.glob("*/vendor")
    )


def driver_version() -> str | None:
    found = _DRIVER.exists() and re.search(r"\b\d{3}\.\d+(\.\d+)?", _DRIVER.read_text())
    return found[0] if found else None


def _are_hidden() -> bool:
    """By the user or by the scheduler."""
    return os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles")
