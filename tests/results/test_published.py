"""What the manual says of the committed exports."""

import re
from pathlib import Path

import pytest

import wcst
from wcst.engine.provenance.verify import verify

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize(("name", "more_than"), [("laptop", 40), ("unfolded", 30), ("fullsize", 30)])
def test_a_committed_export_matches_its_records(name, more_than):
    found = verify(DOCS / name)
    assert found.problems == [] and found.matching > more_than


def test_the_results_page_gives_each_claim_the_verdict_that_the_export_has():
    page = (DOCS / "results.md").read_text()
    stated = re.findall(
        r"^\| `([a-z-]+)`[^|]*\| \**(holds|fails|undecided|not run)\** \|", page, re.MULTILINE
    )
    claims = wcst.load_study(DOCS / "laptop").table("claims")
    assert sorted(stated) == sorted(zip(claims["id"], claims["verdict"], strict=True))
    counts = claims["verdict"].value_counts()
    headline = "{holds} hold, {undecided} are undecided, and {fails} were not found with narrow"
    for text in (page, (DOCS.parent / "README.md").read_text()):
        assert headline.format_map(counts) in text
