"""What the manual says of the committed exports."""

import re
from collections import Counter
from pathlib import Path

import pytest

import wcst
from wcst.engine.provenance.verify import verify

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.parametrize(("name", "more_than"), [("laptop", 40), ("unfolded", 30), ("fullsize", 15)])
def test_a_committed_export_matches_its_records(name, more_than):
    found = verify(DOCS / name)
    assert found.problems == [] and found.matching > more_than


def verdicts(study):
    claims = wcst.load_study(DOCS / study).table("claims")
    return {claim.id: claim.verdict for claim in claims.itertuples() if claim.verdict != "not run"}


def stated_under(heading):
    section = (DOCS / "results.md").read_text().partition(f"### {heading}\n")[2].partition("\n#")[0]
    return sorted(re.findall(r"^\| `([a-z-]+)`[^|]*\| \**([a-z]+)\** \|", section, re.MULTILINE))


def test_the_manual_gives_each_claim_the_verdict_of_the_largest_study_that_tested_it():
    full = verdicts("fullsize")
    narrow = {claim: verdict for claim, verdict in verdicts("laptop").items() if claim not in full}
    assert stated_under("At the paper's size") == sorted(full.items())
    assert stated_under("With narrow models only") == sorted(narrow.items())

    of_full, of_narrow = Counter(full.values()), Counter(narrow.values())
    of_both = of_full + of_narrow
    headline = (
        f"{of_both['holds']} hold, {of_both['undecided']} are undecided, "
        f"{of_full['fails']} fail at the paper's size, "
        f"and {of_narrow['fails']} were not found with narrow models"
    )
    for page in (DOCS / "results.md", DOCS.parent / "README.md"):
        assert headline in page.read_text()
