"""The manual's pages hold together."""

import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from wcst.cli.main import app

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = [REPOSITORY / "README.md", REPOSITORY / "CHANGELOG.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading_that_exist(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")([^)"]+)', prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in readme] == []


@pytest.mark.parametrize("command", ["why", "balance"])
def test_the_readmes_example_prints_what_it_shows(command, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    example = PAGES[0].read_text("utf-8").partition(f"```console\n$ wcst {command}")[2].partition("…\n```")[0]
    arguments, _, shown = example.partition("\n")
    printed = CliRunner().invoke(app, [command, *arguments.split()]).stdout
    assert shown and printed.startswith(shown)
