"""What all figures share: type, colours, a footnote on the study's size, and how they are saved."""

import textwrap
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from wcst.figures.fonts import lettered
from wcst.figures.stamp import stamp
from wcst.figures.titles import architecture_title
from wcst.files import atomic

# Okabe and Ito's colours without the yellow, then some of Tol's muted ones.
_COLORS = "#D55E00 #0072B2 #009E73 #CC79A7 #E69F00 #56B4E9 #332288 #882255 #999933 #44AA99 #000000".split()  # noqa: SIM905
_MARKERS = "osD^vPXph<>"
LOOKS = [{"color": color, "marker": marker} for color, marker in zip(_COLORS, _MARKERS, strict=True)]
_FIRST_COLOR = {"utkface": 4}  # So that the paper's seven cues all differ.
GREY = "#999999"


def mark(marker: Any = "", **look: Any) -> Line2D:
    """For a legend, a mark that belongs to no one cue."""
    plain: dict[str, Any] = {"color": "0.2", "linestyle": "", "linewidth": 0.7, "markersize": 4}
    return Line2D([], [], marker=marker, markeredgewidth=0.6, **plain | look)


@dataclass(frozen=True)
class Style:
    width: float
    font_size: float
    dpi: int
    titles: dict[str, str]
    cues: dict[str, list[str]]
    kinds: dict[str, str]
    """The title, cues and kind of each data set."""
    note: str = ""
    footnote: bool = True
    architectures: dict[str, str] = field(default_factory=dict)
    """The titles of those that have one."""

    @property
    def shown_note(self) -> str:
        """The footnote's text, which is empty if footnotes are turned off."""
        return self.note if self.footnote else ""

    def applied(self) -> AbstractContextManager[None]:
        """matplotlib's settings for this style, within a `with` block."""
        small = 0.9 * self.font_size
        settings = {
            "font.size": self.font_size,
            "axes.titlesize": self.font_size,
            "figure.titlesize": 1.15 * self.font_size,
            **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), small),
            **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
            **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.6),
            **dict.fromkeys(("xtick.major.size", "ytick.major.size", "axes.labelpad"), 0.35 * small),
            **dict.fromkeys(("xtick.major.pad", "ytick.major.pad"), 0.3 * small),
            "axes.titlepad": 0.5 * self.font_size,
            "legend.handlelength": 1.2,
            "lines.linewidth": 1.2,
            "lines.markersize": 3,
            "pdf.fonttype": 42,  # Journals refuse type 3 fonts.
            "text.hinting": "no_hinting",  # So that text is as wide in the PDF as where it was measured.
            "text.parse_math": False,  # A $ in a user's name is a dollar.
        }
        # Over the defaults, so that a user's matplotlibrc cannot change a figure behind its record's back.
        defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
        return matplotlib.rc_context(defaults | settings)  # type: ignore[arg-type]

    def look(self, dataset: str, measure: str) -> dict[str, Any]:
        """The colour and marker of a cue, or of the diagonal."""
        if measure == "diagonal":
            return {"color": GREY, "marker": "."}
        place = (_FIRST_COLOR.get(self.kinds[dataset], 0) + self.cues[dataset].index(measure)) % len(_COLORS)
        return dict(LOOKS[place])

    def architecture(self, name: str) -> str:
        return architecture_title(name, self.architectures)

    def color(self, dataset: str, measure: str) -> str:
        return self.look(dataset, measure)["color"]

    def figure(self, height: float) -> Figure:
        """`height` is in inches at a width of 7, and the footnote adds its own. A `Sheet` reflows instead."""
        size = 0.75 * self.font_size
        lines = textwrap.wrap(self.shown_note, int(self.width * 72 / (0.56 * size)))
        figure = Figure((self.width, height * self.width / 7 + len(lines) * size / 58), layout="constrained")
        if lines:
            figure.supxlabel("\n".join(lines), x=0.005, ha="left", size=size, color="0.35")
        return figure

    def save(self, figure: Figure, paths: Iterable[Path], key: str) -> None:
        metadata = {
            ".png": {"Comment": stamp(key), "Software": None},
            ".pdf": {"Keywords": stamp(key), "CreationDate": None},
        }
        for path in paths:
            with lettered(figure), atomic(path) as temporary:
                figure.savefig(temporary, dpi=self.dpi, metadata=metadata[path.suffix])
            figure.set_layout_engine("none")  # Laying out is half of the work, and once is enough.
