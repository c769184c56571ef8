"""A study's figure, drawn again from its tables."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from wcst.errors import InputError
from wcst.figures.drawing import draw
from wcst.figures.fonts import lettered
from wcst.figures.style import Style
from wcst.results.notebook.moved import FIGURE_MODULES

if TYPE_CHECKING:
    from wcst.results.notebook.study import Study

_LIMITS = {"width": (2, 40), "font_size": (4, 40)}


def plot(
    study: "Study",
    name: str,
    *,
    width: float | None = None,
    font_size: float | None = None,
    footnote: bool | None = None,
) -> Figure:
    """One of the study's `figures/`, `width` inches wide. What is not given is as the study had it."""
    if not hasattr(study, "_figure"):
        raise InputError(f"plot takes a study, not {study!r}. Open one with wcst.load_study(folder).")
    given = {"width": width, "font_size": font_size, "footnote": footnote}
    for key, (least, most) in _LIMITS.items():
        if (value := given[key]) is not None and not (
            isinstance(value, int | float) and least <= value <= most
        ):
            raise InputError(f"{key} must be a number from {least} to {most}, not {value!r}.")
    settings, tables = study._figure(name)
    recorded = str(settings.get("module"))
    module = FIGURE_MODULES.get(recorded, recorded)
    if not module.startswith(("wcst.experiments.", "wcst.auditing.report.figures.")):
        raise InputError(f"A rule of your own drew {name!r}. Draw it again with that rule.")
    own = {key: value for key, value in given.items() if value is not None}
    try:
        style = Style(**settings["style"] | own, **settings["context"])
        with style.applied():
            figure = draw(module, style, tables, settings["options"])
            with lettered(figure):
                figure.draw_without_rendering()  # Ticks take their looks when they are first drawn.
    except (KeyError, TypeError) as error:
        raise InputError(
            f"The tables of {name!r} lack {error}, as those of an earlier release may. Run the study again."
        ) from error
    # Saving reads matplotlib's settings too, and a notebook shows only pyplot's figures by itself.
    vars(figure).update(savefig=(save := _saving(figure, style)), _repr_png_=lambda: _png(save))
    return figure


def _saving(figure: Figure, style: Style) -> Callable[..., None]:
    def savefig(*arguments: Any, **options: Any) -> None:
        with style.applied():
            options.setdefault("dpi", style.dpi)
            Figure.savefig(figure, *arguments, **options)

    return savefig


def _png(save: Callable[..., None]) -> bytes:
    save(content := io.BytesIO(), format="png")
    return content.getvalue()
