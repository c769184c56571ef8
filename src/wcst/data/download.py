"""Checked, retried downloads."""

import logging
from pathlib import Path

import pooch
import requests

from wcst.errors import InputError
from wcst.files import atomic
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


def download(url: str, checksum: str, target: Path, way_out: str, tries: int = 3) -> None:
    """Fetch `url` to `target`, which appears only once its sha256 is right."""
    pooch.get_logger().setLevel(logging.WARNING)
    with atomic(target) as temporary:
        name = temporary.name
        store = pooch.Pooch(target.parent, "", {name: checksum}, {name: url}, retry_if_failed=tries - 1)
        try:
            store.fetch(name, downloader=pooch.HTTPDownloader(progressbar=_Meter(), timeout=30))
        except (requests.RequestException, ValueError) as error:
            raise InputError(
                f"Could not download {url} in {tries} tries: {_cause(error)}. {way_out}"
            ) from None
        temporary.chmod(target.parent.stat().st_mode & 0o666)  # pooch's file is its owner's alone.


def why_unreachable(url: str) -> str | None:
    """Asks for the file, and reads none of it."""
    try:
        with requests.get(url, stream=True, timeout=15) as answer:
            answer.raise_for_status()
    except requests.RequestException as error:
        return _cause(error)
    return None


def _cause(error: Exception) -> str:
    match error:
        case requests.exceptions.ProxyError():
            return "the proxy cannot be reached or refuses it. Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY"
        case requests.exceptions.SSLError() if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return (
                "the server's certificate is not trusted. If your site signs its own, "
                "set REQUESTS_CA_BUNDLE to the file of its certificates"
            )
        case requests.exceptions.SSLError():
            return "no secure connection (TLS) could be made"
        case requests.HTTPError(response=requests.Response(status_code=status, reason=reason)):
            return f"the {'proxy' if status == 407 else 'server'} answered {status} ({reason})"
        case requests.exceptions.ChunkedEncodingError():
            return "the download was cut off"
        case requests.ConnectionError() | requests.Timeout():
            return "the server cannot be reached, or does not answer"
        case requests.RequestException():
            return f"the address cannot be followed ({type(error).__name__})"
    return (
        f"what arrived does not have the right checksum ({str(error).partition(': ')[2].partition('.')[0]})"
    )
