"""Fonts for letters that matplotlib's own lacks, as in Chinese, Japanese and Korean names."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

_OWN = "DejaVu Sans"
_ADVICE = (
    "No installed font has some of these names' letters. For Chinese, Japanese or Korean install\n"
    "Noto Sans CJK (on Debian or Ubuntu: apt install fonts-noto-cjk), and draw the figure again."
)


@contextmanager
def lettered(figure: Figure) -> Iterator[str | None]:
    """For saving a figure. If no font has its letters, yields the advice that the figure then carries."""
    ticks = [label for ax in figure.axes for label in (*ax.get_xticklabels(), *ax.get_yticklabels())]
    texts = [*ticks, *figure.findobj(Text)]
    letters = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    families, lacking = _fonts_for(letters - _letters(font_manager.findfont(_OWN)))
    for text in texts if families else ():
        text.set_fontfamily([_OWN, *families])
    note = figure.get_supxlabel()
    if lacking and "".join(_ADVICE.split()) not in "".join(note.split()):  # It may have been wrapped.
        figure.supxlabel(f"{note}\n{_ADVICE}".strip(), x=0.005, ha="left", size="small", color="0.35")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield _ADVICE if lacking else None


def _fonts_for(wanted: set[str]) -> tuple[list[str], set[str]]:
    """Few families that have the letters between them, and the letters that none has."""
    has = {}
    # Not matplotlib's cached list, which would miss the font that the user has just installed.
    for path in sorted(font_manager.findSystemFonts()) if wanted else ():
        with suppress(OSError, RuntimeError):
            if FT2Font(path).scalable:
                has[path] = wanted & _letters(path)
    families = []
    while best := max(has, key=lambda path: (len(has[path] & wanted), _plainness(path)), default=None):
        if not (found := has.pop(best) & wanted):
            break
        font_manager.fontManager.addfont(best)
        families.append(FT2Font(best).family_name)
        wanted = wanted - found
    return families, wanted


def _plainness(path: str) -> int:
    return sum(word in path.lower() for word in ("sans", "regular"))


def _letters(path: str) -> set[str]:
    return set(map(chr, FT2Font(path).get_charmap()))
