"""Painting the levels of cues on pictures, with a built-in painter or the user's own."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wcst.data.images import picture_id
from wcst.data.painting.painters import PAINTERS, Painter
from wcst.data.users_code import in_one_line, is_reference, name_of, resolve
from wcst.errors import InputError, suggestion

FULL_STRENGTH = 1.0


@dataclass(frozen=True)
class PaintedCue:
    paint: str | Painter
    """The name of a built-in painter, `module:function`, or the function itself."""
    strength: float = FULL_STRENGTH

    def __post_init__(self) -> None:
        if not (callable(self.paint) or self.paint in PAINTERS or is_reference(self.paint)):
            hint = suggestion(str(self.paint), PAINTERS)
            raise InputError(f"There is no painter {self.paint!r}. {hint} Or give module:function.")
        if not 0 <= self.strength <= 1:
            raise InputError(f"A painter's strength runs from 0 to 1, so it cannot be {self.strength:g}.")

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.paint, str) and self.paint in PAINTERS

    @property
    def painter(self) -> Painter:
        if callable(self.paint):
            return self.paint
        return PAINTERS.get(self.paint) or resolve(self.paint)


def level_names(levels: int) -> list[str]:
    """A painted cue's values, as tables and figures show them."""
    return [f"level {level}" for level in range(levels)]


def painted_together(cues: Mapping[str, PaintedCue], cue_set: Sequence[str]) -> dict[str, PaintedCue]:
    """Those to paint for a cue set. A painter's second coat would cover its first, so each paints once.

    A cue outside the set gives way to one in it.
    """
    chosen: dict[object, str] = {}
    for name in sorted(cues, key=lambda name: name not in cue_set):
        first = chosen.setdefault(cues[name].paint, name)
        if first != name and name in cue_set:
            raise InputError(
                f"The cues {first!r} and {name!r} both have the painter {name_of(cues[name].paint)}, so one "
                "would cover the other. Put them in two cue sets, or give one another painter."
            )
    return {name: cue for name, cue in cues.items() if name in chosen.values()}


def painted(
    pictures: np.ndarray, cues: Mapping[str, PaintedCue], levels_of: Mapping[str, np.ndarray], levels: int
) -> np.ndarray:
    """A copy of uint8 N×H×W×3 `pictures`, each with its level of every cue drawn on it.

    A painter's random numbers follow from the bare picture and the cue's name, and from nothing else.
    """
    seeds = [picture_id(picture.tobytes()) for picture in pictures]
    result = pictures.copy()
    for name in sorted(cues, key=lambda name: (_turn(cues[name]), name)):
        cue = cues[name]
        painter = cue.painter
        for place, level in enumerate(levels_of[name].tolist()):
            rng = np.random.default_rng([seeds[place], zlib.crc32(name.encode())])
            try:
                picture = painter(result[place].copy(), level, levels, cue.strength, rng)
            except Exception as error:  # The user's code can raise anything.
                raise InputError(
                    f"{_painter_of(name, cue)} fails at level {level} ({in_one_line(error)}). It is called "
                    "as function(pixels, level, levels, strength, rng)."
                ) from error
            _check_returned(name, cue, picture, result[place])
            result[place] = picture
    return result


def check_repeatable(pictures: np.ndarray, cues: Mapping[str, PaintedCue], levels: int) -> None:
    """Paint every level twice on a few pictures. Each job paints anew, so all must get the same pixels."""
    copies = np.repeat(pictures, levels, axis=0)
    every_level = np.tile(np.arange(levels), len(pictures))
    for name, cue in cues.items():
        first, second = (painted(copies, {name: cue}, {name: every_level}, levels) for _ in range(2))
        if not np.array_equal(first, second):
            raise InputError(
                f"{_painter_of(name, cue)} paints an image differently each time. Take its random numbers "
                "from its argument `rng`."
            )


def check_visible(pictures: np.ndarray, cues: Mapping[str, PaintedCue], name: str, levels: int) -> None:
    """If a cue's levels can be told apart on these pictures, they still can with another cue painted too."""

    def shows(among: list[str]) -> bool:
        at_level_0 = dict.fromkeys(among, np.zeros(len(pictures), int))
        first, last = (
            painted(
                pictures,
                {cue: cues[cue] for cue in among},
                at_level_0 | {name: at_level_0[name] + level},
                levels,
            )
            for level in (0, levels - 1)
        )
        return not np.array_equal(first, last)

    for other in cues:
        if other != name and shows([name]) and not shows([name, other]):
            raise InputError(
                f"The cue {other!r} is painted over all of {name!r}. Paint one of them elsewhere."
            )


def _turn(cue: PaintedCue) -> int:
    """The user's painters go first, on the bare picture, and then the built-in ones in their order."""
    return list(PAINTERS).index(str(cue.paint)) if cue.is_built_in else -1


def _check_returned(name: str, cue: PaintedCue, returned: object, given: np.ndarray) -> None:
    if not isinstance(returned, np.ndarray):
        found = f"a {type(returned).__name__}"
    elif returned.shape != given.shape or returned.dtype != np.uint8:
        found = f"{returned.dtype} of shape {returned.shape}"
    else:
        return
    raise InputError(
        f"{_painter_of(name, cue)} returns {found}. It must return a NumPy array like the one that it gets: "
        f"uint8 of shape {given.shape}."
    )


def _painter_of(name: str, cue: PaintedCue) -> str:
    return f"The painter of the cue {name!r}, {name_of(cue.paint)},"
