"""A figure of a set width, filled from the top: panels move to the next row rather than shrink.

Matplotlib's own layouts divide a set height, so that in a column the labels leave the panels no room.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count, pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator
from matplotlib.transforms import Bbox, ScaledTranslation

from wcst.figures.fonts import lettered
from wcst.figures.style import Style
from wcst.figures.titles import shortened

# Inches, as are all lengths here.
_COLUMN = 3.3  # Of a two-column paper.
_EDGE = 0.04  # Around the figure.
_GAP = 0.07  # Between its parts.
_HINTED = 1.04  # How much larger text can come out where a notebook draws it, outside the style.


class _Names(FixedLocator):
    """Ticks that are wrapped or turned where they would collide. Numbers are thinned out instead."""

    def __init__(self, names: list[str], start: float) -> None:
        super().__init__([start + place for place in range(len(names))])
        self.names = names


def name_ticks(axis: Axis, names: Sequence[object], start: float = 0, most: int = 28) -> None:
    """A tick for each name, one apart from `start`. A name is cut to at `most` so many letters."""
    ticks = _Names([shortened(name, most) for name in names], start)
    axis.set_major_locator(ticks)
    axis.set_ticklabels(ticks.names, rotation=0)
    axis.set_tick_params(length=0)
    axis.set_label_text("")


class Sheet:
    """Lengths are given for a column in 8-point type. They grow with the type, and heights with the width."""

    def __init__(self, style: Style) -> None:
        self.style = style
        # One inch high until it is finished, so that its own heights are inches.
        self.figure = Figure((style.width, 1))
        self.marks: dict[str, Artist] = {}
        """The legend at its foot."""
        self._steps: list[Callable[[], None]] = []
        """What places each part, in order. It runs at the end, when all labels are known."""
        self._scale = style.font_size / 8
        self._room = style.width - 2 * _EDGE
        self._top = -_EDGE
        """Where the next part begins, measured up from the figure's top edge."""
        corner = ScaledTranslation(0, 1, self.figure.transFigure)  # type: ignore[arg-type]
        self._from_top = self.figure.dpi_scale_trans + corner

    def heading(self, words: str) -> None:
        text = self.figure.text(0, 0, words, weight="bold", size=1.15 * self.style.font_size)
        space_above = _GAP if self._steps else 0
        self._steps.append(partial(self._place_text, text, space_above))

    def text(self, words: str, color: str = "black") -> None:
        text = self.figure.text(0, 0, words, color=color, size=0.9 * self.style.font_size)
        self._steps.append(partial(self._place_text, text))

    def panels(
        self, widths: Sequence[float], height: float, sharey: bool = False, square: bool = False
    ) -> list[Axes]:
        """Axes of at least these widths, in rows as even as can be. Square ones are at most `height` high."""
        axes: list[Axes] = []
        for _ in widths:
            axes.append(self.figure.add_axes((0, 0, 1, 1), sharey=axes[0] if sharey and axes else None))
        height *= self._scale * max(1, self.style.width / self._scale / _COLUMN) ** 0.4
        self._steps.append(partial(self._place_panels, axes, self._scale * np.array(widths), height, square))
        return axes

    def legend(self, marks: Mapping[str, Artist]) -> None:
        """Each entry is a legend of its own, so that they run on like words."""
        tight: dict[str, Any] = {"borderpad": 0, "borderaxespad": 0, "handletextpad": 0.4}
        entries = [
            self.figure.legend([mark], [name], loc="upper left", **tight) for name, mark in marks.items()
        ]
        self._steps.append(partial(self._place_legend, entries))

    def color_bar(self, colors: ScalarMappable, label: str, **look: Any) -> Colorbar:
        ax = self.figure.add_axes((0, 0, 1, 1))
        self._steps.append(partial(self._place_panels, [ax], np.ones(1), 0.08, False, 2.8 * self._scale))
        return self.figure.colorbar(colors, ax, orientation="horizontal", label=label, **look)

    def finished(self) -> Figure:
        """Place every part, add the legend and the footnote, and make the figure as high as they need."""
        figure = self.figure
        self.legend(self.marks)
        figure.supxlabel(self.style.shown_note)
        FigureCanvasAgg(figure)
        with lettered(figure):
            for step in self._steps:
                step()
            if note := figure.get_supxlabel():
                self._place_text(figure.supxlabel(note, size=0.75 * self.style.font_size, color="0.35"))
        height = _EDGE - _GAP - self._top
        for ax in figure.axes:
            box = ax.get_position(original=True)
            ax.set_position((box.x0, 1 + box.y0 / height, box.width, box.height / height))
        figure.set_figheight(height)
        return figure

    def _place_text(self, text: Text, above: float = 0) -> None:
        self._top -= above
        text.set(position=(_EDGE, self._top), transform=self._from_top, ha="left", va="top")
        self._top -= _wrap(text, self._room / _HINTED).height * _HINTED + _GAP

    def _place_legend(self, entries: list[Legend]) -> None:
        left = line = 0.0
        for entry in entries:
            _wrap(entry.get_texts()[0], self._room - 0.3 * self._scale)
            box = _inches(entry)
            if left + box.width > self._room:
                left, line, self._top = 0, 0, self._top - line - _GAP / 2
            entry.set_bbox_to_anchor((_EDGE + left, self._top), self._from_top)
            left, line = left + box.width + 1.2 * _GAP, max(line, box.height)
        if entries:
            self._top -= line + _GAP

    def _place_panels(
        self, axes: list[Axes], least: np.ndarray, height: float, square: bool, widest: float = math.inf
    ) -> None:
        names = [_wrap_names(ax.yaxis, self._room / 3) for ax in axes]
        height = max(height, *names)
        for ax in axes:
            _wrap(ax.yaxis.label, height + _GAP)
        for columns in sorted({math.ceil(len(axes) / (rows + 1)) for rows in range(len(axes))}, reverse=True):
            wanted = np.array([least[column::columns].max() for column in range(columns)])
            if columns == 1 or wanted.sum() < self._room:
                widths = self._spread(axes, wanted, height, square, height if square else widest)
                if (widths >= wanted).all():
                    break
        for ax, below in zip(axes, axes[columns:], strict=False):
            ax.xaxis.label.set_visible(ax.get_xlabel() != below.get_xlabel())
        for start in range(0, len(axes), columns):
            row = axes[start : start + columns]
            for ax in row:
                _fit_labels(ax)
            _, under, _, over = np.max([_overhang(ax) for ax in row], axis=0)
            self._top -= over + row[0].get_position().height
            for ax in row:
                box = ax.get_position(original=True)
                ax.set_position((box.x0, self._top, box.width, box.height))
            self._top -= under + _GAP

    def _spread(
        self, axes: list[Axes], wanted: np.ndarray, height: float, square: bool, widest: float
    ) -> np.ndarray:
        """Share out the width that the labels leave, among columns in proportion to `wanted`."""
        columns, whole = len(wanted), self.style.width
        for place, ax in enumerate(axes):
            repeats = place % columns and ax.get_shared_y_axes().joined(ax, axes[place - 1])
            ax.tick_params(axis="y", labelleft=not repeats)
            ax.yaxis.label.set_visible(not repeats)
        left = right = np.zeros(columns)
        for again in (True, True, False):  # Which ticks there are depends on the width.
            spare = self._room - (left + right).sum() - _GAP * (columns - 1)
            widths = (wanted * spare / wanted.sum()).clip(0.1, widest)
            ends = _EDGE + (spare - widths.sum()) / 2 + np.cumsum(left + widths + right + _GAP) - _GAP - right
            for place, ax in enumerate(axes):
                width, end = widths[place % columns], ends[place % columns]
                ax.set_position(((end - width) / whole, 0, width / whole, width if square else height))
                _turn_names(ax.xaxis)
            if again:
                found = np.array([_overhang(ax) for ax in axes])
                left, _, right, _ = np.transpose([found[c::columns].max(axis=0) for c in range(columns)])
        return widths


def _inches(artist: Artist) -> Bbox:
    return artist.get_window_extent().transformed(artist.figure.dpi_scale_trans.inverted())


def _overhang(ax: Axes) -> np.ndarray:
    """How far a panel's labels reach beyond it to the left, down, right and up."""
    outer: Any = ax.get_tightbbox(bbox_extra_artists=[], for_layout_only=True)
    return np.abs(outer.extents - ax.bbox.extents) / ax.figure.dpi


def _filled(text: str, letters: int) -> str:
    """Broken at spaces, or inside names such as `my_models.net:build`, and inside a word only if need be."""
    lines = [""]
    for word in re.split(r"(?<= )|(?<=\w[_.:-])(?=[^\W\d])", text):
        for start in range(0, len(word.rstrip()), letters):
            piece = word[start : start + letters]
            if word[start + letters :] == " ":
                piece += " "
            if lines[-1] and len(lines[-1] + piece.rstrip()) > letters:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def _wrap(text: Text, room: float) -> Bbox:
    """Break the text into lines no longer than `room`, and return the box that it then takes."""
    lines = text.get_text().split("\n")
    letters = max(map(len, lines))
    while (length := _inches(text).size[int(text.get_rotation() == 90)]) > room and letters > 1:
        longest = max(map(len, text.get_text().split("\n")))
        letters = max(1, min(letters - 1, math.ceil(longest * room / length)))
        text.set_text("\n".join(_filled(line, letters) for line in lines))
    return _inches(text)


def _wrap_names(axis: Axis, room: float) -> float:
    """Wrap the names along an axis, and return the height that they need, one under another."""
    if not isinstance(axis.get_major_locator(), _Names):
        return 0
    labels = axis.get_majorticklabels()
    tallest = max(_wrap(label, room).height for label in labels)
    axis.set_ticklabels([label.get_text() for label in labels])
    return len(labels) * (tallest + 0.02)


def _turn_names(axis: Axis) -> None:
    """Break the names along an axis in two, or stand them upright, until they no longer collide."""
    if isinstance(ticks := axis.get_major_locator(), _Names):
        halved = [_filled(name, max(12, len(name) // 2 + 4)) for name in ticks.names]
        for names, rotation in ((ticks.names, 0), (halved, 0), (halved, 90), (ticks.names, 90)):
            if not _collide(axis.set_ticklabels(names, rotation=rotation, multialignment="center"), 0.01):
                return


def _collide(labels: Sequence[Text], space: float) -> bool:
    return any(first.padded(space).overlaps(second) for first, second in pairwise(map(_inches, labels)))


def _fit_labels(ax: Axes) -> None:
    """Wrap the title and the x label to the panel's width, and thin out numbers that would collide."""
    for text in (ax.title, ax.xaxis.label):
        _wrap(text, _inches(ax).width + _GAP)
    for along, (axis, space) in enumerate(((ax.xaxis, 0.04), (ax.yaxis, 0.02))):
        if not isinstance(axis.get_major_locator(), _Names):
            low, high = sorted(axis.get_view_interval())
            shown = [text for text in axis.get_majorticklabels() if low <= text.get_position()[along] <= high]
            step = next(step for step in count(1) if not _collide(shown[::step], space))
            if step > 1:
                kept = shown[::step]
                axis.set_ticks(
                    [text.get_position()[along] for text in kept], [text.get_text() for text in kept]
                )
