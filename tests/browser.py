"""A report in headless Chromium, at a phone's width."""

import base64
import shutil
from types import SimpleNamespace

import pytest

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def look_at(report):
    """Its text with everything unfolded, once it has shown no error, outside request or overflow."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=_QUIET).new_page(
            viewport={"width": 400, "height": 800}, offline=True
        )
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert complaints == []
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        links = page.evaluate("[...document.querySelectorAll('a[download]')].map(a => [a.download, a.href])")
        return SimpleNamespace(
            text=page.inner_text("body"),
            figures=page.evaluate("[...document.images].filter(image => image.naturalWidth).length"),
            downloads={name: base64.b64decode(link.partition(",")[2]) for name, link in links},
        )
