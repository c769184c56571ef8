"""Each step of an audit shows how many pictures have gone through the model."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich import progress
from rich.console import Console

from wcst.progress import Progress

_counter: ContextVar[Callable[[int], None] | None] = ContextVar("counter", default=None)


def count_pictures(count: int) -> None:
    if counter := _counter.get():
        counter(count)


@contextmanager
def step(title: str, most_pictures: int) -> Iterator[None]:
    """A bar on a terminal, and elsewhere lines in the log."""
    console = Console(stderr=True)
    columns = *progress.Progress.get_default_columns()[:3], progress.TimeElapsedColumn()
    bar = progress.Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False)
    task, lines = bar.add_task(f"{title:32}", total=most_pictures), Progress("images", most_pictures)

    def count(pictures: int) -> None:
        bar.advance(task, pictures)
        if bar.disable:
            lines.at(int(bar.tasks[0].completed))

    token, log = _counter.set(count), logging.getLogger("wcst")
    try:
        if bar.disable:
            log.info(title)
            yield
        else:
            log.addFilter(_is_a_warning)  # Lines of progress would break the bar.
            with bar:
                yield
                bar.update(task, completed=most_pictures)
    finally:
        log.removeFilter(_is_a_warning)
        _counter.reset(token)


def _is_a_warning(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.WARNING
