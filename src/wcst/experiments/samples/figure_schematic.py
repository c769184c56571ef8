"""The test in one picture (after the paper's Figure 1)."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wcst.figures.sheet import Sheet
from wcst.figures.style import Style

TITLE = "The test"
CAPTION = (
    "In this example, color, shape and size all give the label in training. A test image on which they "
    "disagree shows which of them the model has learned."
)

_COLORS, _SHAPES, _SIZES = ("#D55E00", "#009E73", "#0072B2"), "so^", (7, 13, 20)


def _card(ax: Axes, x: float, y: float, color: int, shape: int, size: int) -> None:
    scale = min(1, ax.figure.get_figwidth() / 3.3)  # type: ignore[union-attr]
    ax.plot(x, y, "s", markersize=34 * scale, color="0.95", markeredgecolor="0.6")
    ax.plot(x, y, _SHAPES[shape], markersize=_SIZES[size] * scale, color=_COLORS[color])


def draw(style: Style) -> Figure:
    sheet = Sheet(style)
    training, test = sheet.panels([3, 3], 1.6)
    for label in range(3):
        training.text(0.3, 2 - label, f"label {label}", va="center")
        for place in (1.5, 2.3, 3.1):
            _card(training, place, 2 - label, label, label, label)
    _card(test, 0.5, 1, color=0, shape=1, size=2)
    for label, cue in enumerate(("color", "shape", "scale")):
        arrow = {"arrowstyle": "<-", "color": "0.3", "shrinkB": 24, "relpos": (0, 0.5)}
        text = f"label {label}:\nit learned {cue}"
        test.annotate(text, (0.5, 1), (1.9, 2 - label), va="center", arrowprops=arrow)
    for ax, title in ((training, "Training: every cue gives the label"), (test, "Test: the cues disagree")):
        ax.set(xlim=(0, 4), ylim=(-0.5, 2.5))
        ax.set_title(title, weight="bold")
        ax.axis("off")
    return sheet.finished()
