"""The committed export was made by an earlier release, whose records name modules that have moved."""

from pathlib import Path

import pytest

import wcst

EXPORT = Path(__file__).resolve().parents[2] / "docs/laptop"


@pytest.mark.parametrize("name", sorted(path.stem for path in EXPORT.glob("figures/*.png")))
def test_each_of_its_figures_is_drawn_again_from_its_tables(name, monkeypatch):
    # Where the panels go has its own tests, and takes most of the time.
    monkeypatch.setattr("wcst.figures.sheet.Sheet._place_panels", lambda *_: None)
    assert wcst.plot(wcst.load_study(EXPORT), name).axes
