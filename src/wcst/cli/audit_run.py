"""Running the study of an audit: one at a time under a name, and with one line of progress."""

import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

_LOCKS = Path(".snakemake/wcst")
_STEPS = re.compile(r"(\d+) of (\d+) steps \(")
_SNAKEMAKES_LAST = ("Complete log(s):", "Elapsed time:")
_LAST_LINES = 20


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


def run_snakemake(command: list[str], environment: dict[str, str], title: str, verbose: bool) -> int:
    """Its exit status. Unless `verbose`, only its warnings, errors and closing words are passed on."""
    output = sys.stderr if verbose else subprocess.PIPE
    with subprocess.Popen(
        command, env=environment, stdout=output, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as process:
        # Snakemake has its jobs to stop, so it is told and waited for. Ctrl-C reaches it by itself.
        usual = {
            signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: process.send_signal(signal.SIGINT)),
            signal.SIGINT: signal.signal(signal.SIGINT, lambda *_: None),
        }
        try:
            lines = _show_progress(process.stdout, title) if process.stdout else []
            status = process.wait()
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
    for line in worth_showing(lines, failed=status != 0):
        print(line, file=sys.stderr)
    return status


def _show_progress(output: Iterable[str], title: str) -> list[str]:
    """A terminal's line is written over. In a log it grows by a dot a step."""
    lines = []
    print(title, end="", file=sys.stderr, flush=True)
    for line in output:
        lines.append(line.rstrip())
        if steps := _STEPS.match(line):
            shown = f"\r{title}: {steps[1]} of {steps[2]} steps" if sys.stderr.isatty() else "."
            print(shown, end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)
    return lines


def worth_showing(lines: list[str], failed: bool) -> list[str]:
    end = max((place + 1 for place, line in enumerate(lines) if line.startswith(_SNAKEMAKES_LAST)), default=0)
    first_error = next((place for place, line in enumerate(lines) if line.startswith("error:")), len(lines))
    start = first_error if failed or not end else end
    warnings = [line for line in lines[:start] if re.match(r"(\[.*\] )?(warning|note):", line)]
    closing = [line for line in lines[start:] if not line.startswith(("The report is", *_SNAKEMAKES_LAST))]
    if failed and first_error == len(lines):
        closing = [*lines[-_LAST_LINES:], "--verbose shows all that Snakemake says."]
    return [*dict.fromkeys(warnings), *closing]
