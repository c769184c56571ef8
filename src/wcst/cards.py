"""This machine's NVIDIA cards, told without torch."""

import os
import re
from pathlib import Path

_DRIVER, _DEVICES = Path("/proc/driver/nvidia/version"), Path("/sys/bus/pci/devices")
_CONTROL = Path("/dev/nvidiactl")
_NVIDIA, _DISPLAY_CLASS = "0x10de", "0x03"


def has_card() -> bool:
    """With or without a driver. One that the user or the scheduler has hidden does not count."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):
        return False
    return _CONTROL.exists() or any(
        vendor.read_text().strip() == _NVIDIA
        and vendor.with_name("class").read_text().startswith(_DISPLAY_CLASS)
        for vendor in _DEVICES.glob("*/vendor")
    )


def driver_version() -> str | None:
    found = _DRIVER.exists() and re.search(r"\b\d{3}\.\d+(\.\d+)?", _DRIVER.read_text())
    return found[0] if found else None
