"""Fonts for letters that matplotlib's own lacks, as in Chinese, Japanese and Korean names."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_OWN = "DejaVu Sans"
_PLACEHOLDERS = "Last Resort"  # matplotlib's font of boxes, which has one for every letter.
_ADVICE = (
    "No installed font has some of these names' letters. For Chinese, Japanese or Korean install\n"
    "Noto Sans CJK (on Debian or Ubuntu: apt install fonts-noto-cjk), and draw the figure again."
)


@contextmanager
def lettered(figure: Figure) -> Iterator[str | None]:
    """Within this block, the figure's texts fall back on the installed fonts that have their letters.

    If no font has some letter, the figure carries advice at its foot, which is also yielded.
    """
    ticks = [label for ax in figure.axes for label in (*ax.get_xticklabels(), *ax.get_yticklabels())]
    texts = [*ticks, *figure.findobj(Text)]
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    lacking = _missing_from(font_manager.findfont(_OWN), letters)
    if lacking:
        families = [_OWN]
        for font in _installed_fonts():
            still_lacking = _missing_from(font.fname, lacking)
            if still_lacking != lacking:
                font_manager.fontManager.addfont(font.fname)
                families.append(font.name)
            lacking = still_lacking
            if not lacking:
                break
        for text in texts:
            text.set_fontfamily(families)
    note = figure.get_supxlabel()
    if lacking and "".join(_ADVICE.split()) not in "".join(note.split()):  # It may have been wrapped.
        figure.supxlabel(f"{note}\n{_ADVICE}".strip(), x=0.005, ha="left", size="small", color="0.35")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield _ADVICE if lacking else None


@cache
def _installed_fonts() -> list[font_manager.FontEntry]:
    """Sans-serif ones first. matplotlib lists them anew, since its cache misses a font just installed."""
    fonts = [font for font in font_manager.FontManager().ttflist if not font.name.startswith(_PLACEHOLDERS)]
    return sorted(fonts, key=lambda font: ("Sans" not in font.name, font.name, font.fname))


def _missing_from(path: str, letters: set[str]) -> set[str]:
    font = font_manager.get_font(path)
    return {letter for letter in letters if not font.get_char_index(ord(letter))}
