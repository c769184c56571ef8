"""The edits by name. A new one is a class, and an entry in BUILT_IN."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from wcst.auditing.edits.degradations import Blur, Compression, Noise
from wcst.auditing.edits.edit import Edit
from wcst.auditing.edits.transplants import BORDER, Background, Colour, Frame, Spot, Window
from wcst.auditing.inputs.picture import Picture, with_channels
from wcst.data.users_code import in_one_line, name_of, resolve
from wcst.errors import InputError, suggestion

OwnEdit = Callable[[Image.Image], Image.Image]

BUILT_IN = [
    Window("window"),
    Frame("frame", border=BORDER),
    Spot("spot"),
    Colour("colour"),
    Blur("blur"),
    Compression("compression"),
    Noise("noise"),
]
BACKGROUND = Background("background")
"""It is tried wherever a subject is given."""


@dataclass(frozen=True)
class Own(Edit):
    """The user's function. A report has only its name."""

    function: OwnEdit | None = field(default=None, compare=False)

    def changed(self, picture: Picture, donor: Picture | None, seed: int) -> np.ndarray:
        assert self.function is not None
        try:
            edited = self.function(picture.rgb())
        except Exception as error:
            raise InputError(f"The edit {self.name} fails on a PIL image ({in_one_line(error)}).") from error
        if not isinstance(edited, Image.Image):
            raise InputError(
                f"The edit {self.name} gives a {type(edited).__name__}. It must return a PIL image."
            )
        return with_channels(np.asarray(edited.convert("RGB")), picture.pixels.shape[2])


def edits_named(given: Sequence[str | OwnEdit] | None, has_subject: bool = False) -> list[Edit]:
    """Each is a built-in edit's name, the user's `module:function`, or such a function. None is BUILT_IN."""
    known = {edit.name: edit for edit in (*BUILT_IN, BACKGROUND)}
    edits: dict[str, Edit] = {}
    for each in [edit.name for edit in BUILT_IN] if given is None else dict.fromkeys(given):
        if callable(each) or ":" in each:
            name = name_of(each)
            name = f"{name} ({len(edits) + 1})" if name in known or name in edits else name
            edits[name] = Own(name, function=each if callable(each) else resolve(each))
        elif each in known:
            edits[each] = known[each]
        else:
            raise InputError(
                f"There is no edit {each!r}. {suggestion(each, known)} Your own is module:function."
            )
    if has_subject:
        edits[BACKGROUND.name] = BACKGROUND
    elif BACKGROUND.name in edits:
        raise InputError("The edit background takes all but the subject. Say where that is with --subject.")
    return list(edits.values())
