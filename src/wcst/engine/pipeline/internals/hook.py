"""What joins a workflow to its `Run`."""

import atexit
import functools
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from snakemake.exceptions import InputFunctionException
from snakemake.jobs import Job

from wcst.engine.pipeline.cluster import Watch
from wcst.engine.pipeline.describe import Call
from wcst.engine.pipeline.run import Run
from wcst.errors import InputError


class Hook:
    """Joins one workflow to its `Run`."""

    def __init__(self, workflow: Any) -> None:
        self.workflow, self.run = workflow, Run(workflow.is_main_process)
        self.calls: dict[Job, Call] = {}
        self.scheduled: dict[Job, None] = {}
        self.said: dict[Any, str] = {}
        self.watches: dict[Any, Watch] = {}
        self.has_begun = False
        atexit.register(self.say_last_words)

    def say_last_words(self) -> None:
        if self.run.last_words:
            print(self.run.last_words, file=sys.stderr)

    def begin(self) -> None:
        new = [
            job for job in self.workflow.dag.needrun_jobs() if job in self.calls and job not in self.scheduled
        ]
        self.scheduled |= dict.fromkeys(new)
        self.run.begin([self.run.jobs[self.calls[job]] for job in new], self.workflow.non_local_exec)
        self.has_begun = True


@contextmanager
def refusing() -> Iterator[None]:
    """End Snakemake with an InputError's message alone. Its own errors show the lines behind them."""
    try:
        yield
    except InputFunctionException as error:
        if not isinstance(error.__context__, InputError):
            raise
        raise SystemExit(f"error: {error.__context__}") from None
    except InputError as error:
        raise SystemExit(f"error: {error}") from None


def wrap(owner: Any, name: str, wrapper: Callable[..., Any], workflow: str | None = "workflow") -> None:
    """Call `wrapper(usual, …)` in place of a method, if the object's `workflow` is one with wcst's rules."""
    usual = getattr(owner, name)

    @functools.wraps(usual)
    def method(*arguments: Any, **named: Any) -> Any:
        if workflow is None or hasattr(operator.attrgetter(workflow)(arguments[0]), "wcst"):
            return wrapper(usual, *arguments, **named)
        return usual(*arguments, **named)

    setattr(owner, name, method)
