import hashlib
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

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
        download(url, CHECKSUM, tmp_path / "file", "")
    assert ((tmp_path / "file").read_bytes(), len(requests)) == (CONTENT, 3)
    assert (tmp_path / "file").stat().st_mode & 0o777 == tmp_path.stat().st_mode & 0o666


@pytest.mark.parametrize(
    ("fault", "message"), [("busy", "server answered 503"), ("cut", "cut off"), ("wrong", "checksum")]
)
def test_a_failed_download_says_why_and_leaves_nothing(tmp_path, fault, message):
    with (
        serving(CONTENT, [fault]) as (url, _),
        pytest.raises(InputError, match=f"{message}.*The way out"),
    ):
        download(url, CHECKSUM, tmp_path / "file", "The way out.", tries=1)
    assert not list(tmp_path.iterdir())


def test_a_proxy_that_refuses_is_named(tmp_path, monkeypatch):
    with serving(CONTENT) as (url, _):  # It knows no CONNECT.
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("https_proxy", url.removesuffix("/data.npz"))
        with pytest.raises(InputError, match=r"the proxy .* HTTPS_PROXY"):
            download(url.replace("http:", "https:"), CHECKSUM, tmp_path / "file", "", tries=1)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_named_and_the_way_out_works(tmp_path, monkeypatch):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext"
    subprocess.run(
        [*command.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True, capture_output=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/data.npz"
        with pytest.raises(InputError, match=r"certificate is not trusted.*REQUESTS_CA_BUNDLE"):
            download(url, CHECKSUM, tmp_path / "file", "", tries=1)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "cert"))
        with pytest.raises(InputError, match="server answered 501"):  # It has nothing to serve.
            download(url, CHECKSUM, tmp_path / "file", "", tries=1)
        server.shutdown()
