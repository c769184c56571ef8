"""Progress as occasional log lines, which read as well in a cluster's log as on a terminal."""

import logging
import time

QUIET = "WCST_QUIET"
"""The variable that keeps Snakemake's lines from the terminal. Its value says what shows in their place."""
JOBS_LINES, PROGRESS = "jobs", "progress"
_SECONDS_BETWEEN_LINES = 15.0


class Progress:
    def __init__(self, unit: str, total: int | None = None) -> None:
        self._unit = unit
        self._total = total
        self._last = time.monotonic()

    def at(self, done: int, note: str = "") -> None:
        if time.monotonic() - self._last >= _SECONDS_BETWEEN_LINES:
            self._last = time.monotonic()
            of_total = f" of {self._total:,}" if self._total else ""
            logging.getLogger("wcst").info(f"{done:,}{of_total} {self._unit} {note}".rstrip())
