"""Pictures of more than 8 bits whose files do not say which value is white."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from wcst.data.decode import (
    WHITE_OF_16_BITS,
    UnreadableImage,
    is_deep,
    open_unscaled,
    picture_mode,
)
from wcst.errors import InputError

_EIGHT_BITS = (".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif")
_ENOUGH, _MOST_OPENED = 200, 20_000
_WHITE_OF_14_BITS = 16383


def own_range(files: Sequence[str], folder: Path) -> tuple[float, float] | None:
    """The darkest and brightest value in a sample of such pictures, if that is plainly not 0 to 65,535."""
    candidates = [file for file in files if not file.lower().endswith(_EIGHT_BITS)]
    darkest, brightest = np.inf, -np.inf
    seen = 0
    floats = False
    for place in np.random.default_rng(0).permutation(len(candidates))[:_MOST_OPENED]:
        mode = picture_mode(folder / candidates[place]) or ""
        if not is_deep(mode):
            continue
        try:
            picture = open_unscaled((folder / candidates[place]).read_bytes())
        except (UnreadableImage, OSError):
            continue
        values = np.nan_to_num(np.asarray(picture), posinf=0, neginf=0)
        darkest, brightest = min(darkest, float(values.min())), max(brightest, float(values.max()))
        floats |= mode == "F"
        seen += 1
        if seen == _ENOUGH:
            break
    if not seen:
        return None
    beyond = floats or darkest < 0 or brightest > WHITE_OF_16_BITS
    # CT scans are often stored around the middle of the range. A few flat pictures show nothing.
    narrow = brightest <= _WHITE_OF_14_BITS or (seen >= 10 and brightest - darkest < WHITE_OF_16_BITS / 8)
    return (darkest, brightest) if beyond or narrow else None


def ask_for_transform(folder: Path, darkest: float, brightest: float) -> InputError:
    return InputError(
        f"The 16-bit or deeper images in {folder} hold values from {darkest:,g} to {brightest:,g}, and "
        "not the full 0 to 65,535, as 12-bit scans do. Their files do not say how the model had them "
        "scaled. Give that with --transform module:name, which then gets each such image unscaled."
    )
