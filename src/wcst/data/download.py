"""Checked, retried downloads."""

import time
from pathlib import Path

import pooch
import requests

from wcst.errors import InputError
from wcst.files import atomic, sha256
from wcst.progress import Progress


class _Meter:
    """The little of a progress bar that pooch calls."""

    total = 0

    def __init__(self) -> None:
        self._progress, self._bytes = Progress("bytes"), 0

    def update(self, more: int) -> None:
        self._bytes += more
        self._progress.at(self._bytes)

    def reset(self) -> None:
        self._bytes = 0

    def close(self) -> None:
        pass


def download(url: str, checksum: str, target: Path, way_out: str, tries: int = 3, pause: float = 2.0) -> None:
    """Fetch `url` to `target`, which appears only once its sha256 is right."""
    for attempt in range(tries):
        time.sleep(pause * attempt)
        try:
            with atomic(target) as temporary:
                pooch.HTTPDownloader(progressbar=_Meter(), timeout=30)(url, str(temporary), None)
                if (found := sha256(temporary)) != checksum:
                    raise InputError(f"its checksum is {found}, not {checksum}")
            return
        except InputError as error:
            problem = str(error)
        except requests.HTTPError as error:
            problem = f"the server answered {error.response.status_code}"
        except requests.exceptions.ChunkedEncodingError:
            problem = "the download was cut off"
        except requests.RequestException:
            problem = "the server cannot be reached"
    raise InputError(f"Could not download {url} in {tries} tries: {problem}. {way_out}")
