"""Fresh processes that run this very wcst, even where it is not installed, as in a job under conda."""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from wcst.home import Home


@contextmanager
def fresh_processes(count: int, start_method: str = "spawn") -> Iterator[ProcessPoolExecutor]:
    """They inherit `sys.path`. The folder that holds wcst may not go on it: it may be another Python's."""
    with TemporaryDirectory() as folder:
        Path(folder, "wcst").symlink_to(Home.installed().package)
        sys.path.insert(0, folder)
        try:
            with ProcessPoolExecutor(count, get_context(start_method)) as pool:
                yield pool
        finally:
            sys.path.remove(folder)
