import hashlib

import pytest
from loopback import serving

from wcst import InputError

download = pytest.importorskip("wcst.data.download").download
CONTENT = bytes(range(256)) * 40
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def test_a_download_is_tried_again(tmp_path):
    with serving(CONTENT, ["busy", "cut"]) as (url, requests):
        download(url, CHECKSUM, tmp_path / "file", "", pause=0)
    assert ((tmp_path / "file").read_bytes(), len(requests)) == (CONTENT, 3)


@pytest.mark.parametrize(("fault", "message"), [("busy", "503"), ("cut", "cut off"), ("wrong", "checksum")])
def test_a_failed_download_says_why_and_leaves_nothing(tmp_path, fault, message):
    with (
        serving(CONTENT, [fault] * 3) as (url, _),
        pytest.raises(InputError, match=f"{message}.*The way out"),
    ):
        download(url, CHECKSUM, tmp_path / "file", "The way out.", pause=0)
    assert not list(tmp_path.iterdir())
