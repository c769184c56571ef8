"""What makes a drawn figure hard to read, judged from the text that reaches the page."""

from itertools import combinations
from unittest.mock import patch

from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.text import Text


def printed(figure):
    """Each text that is drawn, with its box in pixels."""
    found, draw = {}, Text.draw

    def noting(text, renderer):
        if text.get_visible() and text.get_text().strip():
            found[text] = text.get_window_extent(renderer)
        draw(text, renderer)

    FigureCanvasAgg(figure)
    with patch.object(Text, "draw", noting), patch.object(RendererAgg, "draw_text"):
        figure.canvas.draw()
    return found


def faults(figure):
    texts, page = printed(figure), figure.bbox
    found = [f"tiny: {text.get_text()!r}" for text in texts if text.get_size() < 6]
    found += [
        f"cut: {text.get_text()!r}"
        for text, box in texts.items()
        if not (page.contains(*box.p0) and page.contains(*box.p1))
    ]
    edges = {text: box.extents.tolist() for text, box in texts.items()}
    found += [
        f"{first.get_text()!r} meets {second.get_text()!r}"
        for (first, a), (second, b) in combinations(edges.items(), 2)
        if a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]
    ]
    for ax in figure.axes:
        inside, own = ax.bbox.padded(-1), {*ax.texts}
        found += [
            f"{text.get_text()!r} lies on a panel"
            for text, box in texts.items()
            if text not in own and box.overlaps(inside)
        ]
        if ax.bbox.width < 0.45 * figure.dpi:
            found.append(f"collapsed: the panel {ax.get_title()!r}")
    return found
