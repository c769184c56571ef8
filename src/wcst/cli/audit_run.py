"""Running the study of an audit: one at a time under a name, and so that it can be stopped."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import filelock

_LOCKS = Path(".snakemake/wcst")


@contextmanager
def taking_turns(name: str) -> Iterator[None]:
    """Audits of one name share a study file and a folder, so each holds them until it has its results."""
    _LOCKS.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(_LOCKS / f"audit-{name}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        print(
            f"Waiting for another audit named {name}, whose results this one will replace. With another "
            "--name, both run at once and both are kept.",
            file=sys.stderr,
        )
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def run_snakemake(command: list[str], environment: dict[str, str]) -> int:
    """Its exit status. Told to stop, Snakemake would wait for its job, so the signal goes to both."""
    started: list[subprocess.Popen[bytes]] = []

    def stop(number: int, _: object) -> None:
        if not started:
            raise SystemExit(128 + number)
        with suppress(ProcessLookupError):
            os.killpg(started[0].pid, signal.SIGINT)

    usual = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)}
    try:
        started.append(subprocess.Popen(command, env=environment, stdout=sys.stderr, start_new_session=True))
        return started[0].wait()
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
