import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.figure import Figure
from PIL import Image

from wcst.figures.fonts import _installed_fonts, lettered
from wcst.figures.heatmaps import save_heatmaps


def black_squares(path, letters):
    """A font in which each of the letters is a full square."""
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for corner in ((0, 1000), (1000, 1000), (1000, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "square"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "square"))
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "square": pen.glyph()})
    builder.setupHorizontalMetrics(dict.fromkeys([".notdef", "square"], (1000, 0)))
    builder.setupHorizontalHeader(ascent=1000, descent=0)
    builder.setupNameTable({"familyName": path.stem, "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.fixture
def install(monkeypatch):
    """Makes some fonts the system's only ones, beside those that come with matplotlib."""
    usual = font_manager.findSystemFonts

    def only(fonts):
        def find(folders=None, fontext="ttf"):
            return usual(folders, fontext) if folders else fonts

        monkeypatch.setattr(font_manager, "findSystemFonts", find)
        _installed_fonts.cache_clear()

    yield only
    _installed_fonts.cache_clear()


@pytest.mark.filterwarnings("error")
def test_names_are_drawn_with_whichever_installed_fonts_have_their_letters(tmp_path, install):
    (tmp_path / "broken.ttf").write_text("no font")
    fonts = [black_squares(tmp_path / "Han.ttf", "猫"), black_squares(tmp_path / "Hangul.ttf", "개")]
    install([*fonts, str(tmp_path / "broken.ttf")])
    figure = Figure((3, 2), dpi=72)
    figure.text(0.1, 0.3, "猫개", size=50)
    with lettered(figure) as advice:
        figure.savefig(tmp_path / "a.png")
    ink = 1 - np.asarray(Image.open(tmp_path / "a.png").convert("L")) / 255
    assert advice is None and ink.sum() == pytest.approx(2 * 50**2, rel=0.05)


@pytest.mark.filterwarnings("error")
def test_without_such_a_font_the_figure_says_which_to_install(tmp_path, install):
    install([])
    assert save_heatmaps(tmp_path / "a.svg", {"": pd.DataFrame({"café": [1]})}, "") is None
    assert "Noto Sans CJK" in save_heatmaps(tmp_path / "a.svg", {"": pd.DataFrame({"猫": [1]})}, "")
    assert "Noto Sans CJK" in (tmp_path / "a.svg").read_text(encoding="utf-8")
