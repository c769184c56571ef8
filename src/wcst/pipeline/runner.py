"""What every rule's shell command runs: `run_job.py <study folder> <rule> <job> <threads> <log>`."""

import contextlib
import errno
import logging
import os
import sys
import traceback
from pathlib import Path

from wcst.errors import DivergedError, InputError
from wcst.files import digest, write_json
from wcst.home import Home
from wcst.pipeline.execute import execute
from wcst.pipeline.memory import keep_freed_memory
from wcst.pipeline.orders import WORK, Orders
from wcst.pipeline.shelf import restore, shelve
from wcst.plan.job import Job
from wcst.plan.rules import RULES

log = logging.getLogger("wcst")


def main(folder: str, rule: str, name: str, threads: str, log_file: str) -> int:
    root, title = Path(folder), f"{rule} {name}"
    _start_logging(title, Path(log_file))
    failure = root / WORK / "failures" / f"{digest(title)[:16]}.json"
    try:
        orders = Orders.read(root)
        if rule == "download":
            _download(orders, name)
        else:
            _run(Job(**orders.jobs[f"{rule}/{name}"]), root, orders, int(threads))
    except Exception as error:
        message = _explain(error, Path(log_file))
        log.error(f"error: {message}")
        with contextlib.suppress(OSError):
            write_json(failure, {"job": title, "message": message, "log": log_file})
        return 1
    failure.unlink(missing_ok=True)
    return 0


def _run(job: Job, root: Path, orders: Orders, threads: int) -> None:
    if restore(root, job):
        log.info("finished in an earlier try; restored")
        return
    if RULES[job.rule].gpu:
        keep_freed_memory()
    execute(job, root, Home.installed(), orders.device, threads, orders.checkpoint_seconds)
    if orders.packed and RULES[job.rule].gpu:
        shelve(root, job)


def _download(orders: Orders, name: str) -> None:
    from wcst.data.download import download

    path, order = next(
        (Path(path), order) for path, order in orders.downloads.items() if Path(path).name == name
    )
    log.info(f"fetching {order['url']} {order['terms']}")
    download(order["url"], order["sha256"], path, order["way_out"])


def _explain(error: Exception, log_file: Path) -> str:
    if isinstance(error, InputError | DivergedError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"{os.strerror(error.errno)}. Make room, then run the same command again."
    with contextlib.suppress(OSError), log_file.open("a", encoding="utf-8") as file:
        traceback.print_exception(error, file=file)
    return f"{type(error).__name__}: {error} (the traceback is in the log)"


def _start_logging(title: str, path: Path) -> None:
    logging.raiseExceptions = False  # A full disk is reported once, by the job.
    terminal, file = (
        logging.StreamHandler(sys.stderr),
        logging.FileHandler(path, encoding="utf-8", delay=True),
    )
    terminal.setFormatter(logging.Formatter(f"[{title.replace('%', '%%')}] %(message)s"))
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    log.handlers, log.propagate = [terminal, file], False
    log.setLevel(logging.INFO)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
