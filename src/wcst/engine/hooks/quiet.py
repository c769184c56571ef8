"""Which of Snakemake's lines reach the terminal under `wcst run` and `wcst audit`. Its log has all."""

import logging
import time
from collections.abc import Callable

from rich import progress
from rich.console import Console
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from wcst.engine.running.run import Run

_OF_THE_PLAN = (LogEvent.RUN_INFO, LogEvent.RESOURCES_INFO, LogEvent.WORKFLOW_STARTED)
_OF_A_FAILED_JOB = (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR)
_SECONDS_BETWEEN_LINES = 60


class Quiet:
    def __init__(self, run: Run, is_dry: Callable[[], bool], shows_progress: bool) -> None:
        self._run, self._is_dry, self._shows_progress = run, is_dry, shows_progress
        self._console = Console(stderr=True)
        columns = progress.BarColumn(), progress.MofNCompleteColumn(), "jobs", progress.TimeElapsedColumn()
        self._bar = progress.Progress(
            *columns, console=self._console, redirect_stdout=False, redirect_stderr=False
        )
        self._last_line = time.monotonic()
        for handler in logger.handlers:
            if isinstance(handler, logging.StreamHandler) and not isinstance(handler, logging.FileHandler):
                handler.addFilter(self._is_worth_saying)

    def end(self) -> None:
        if self._bar.tasks:
            self._bar.stop()

    def _is_worth_saying(self, record: logging.LogRecord) -> bool:
        event = getattr(record, "event", None)
        if not self._shows_progress:  # Once the run has begun, the last words tell of its errors.
            return record.levelno == logging.WARNING or (
                record.levelno > logging.WARNING and not self._run.has_begun
            )
        if self._is_dry():
            return True
        if event == LogEvent.PROGRESS:
            self._show(vars(record)["done"], vars(record)["total"])
        if record.levelno < logging.WARNING:
            return not self._run.has_begun and event not in _OF_THE_PLAN
        if self._bar.live.is_started and event not in _OF_A_FAILED_JOB:
            self._console.print(record.getMessage(), markup=False, highlight=False, soft_wrap=True)
            return False
        return event not in _OF_A_FAILED_JOB

    def _show(self, done: int, total: int) -> None:
        """A bar on a terminal, and elsewhere a line now and then."""
        if self._console.is_terminal:
            if not self._bar.tasks:
                self._bar.add_task("")
                self._bar.start()
            self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        elif done == total or time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self._console.print(f"{done:,} of {total:,} jobs are done", highlight=False)
