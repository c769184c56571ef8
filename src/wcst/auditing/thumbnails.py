"""Small copies of the images that a report can show, as tables of base64 JPEG."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import ndimage

from wcst.auditing.edits.table import counting
from wcst.auditing.edits.transplants import Part, Spot, Transplant
from wcst.auditing.edits.trying import Edited
from wcst.auditing.inputs.picture import Gallery, Picture, stretched
from wcst.auditing.outcome import Outcome
from wcst.auditing.slices import Slice
from wcst.figures.titles import shortened

_SLICES, _OF_A_SLICE = 4, 16
_IN_A_ROW, _SPOTS, _OF_A_PART = 6, 12, 4
_DIMMED = 0.3


def of_slices(outcome: Outcome, slices: Mapping[int, Slice], gallery: Gallery) -> pd.DataFrame:
    """The images at each `end` of the first slices."""
    rows = []
    wrong = outcome.wrong
    for number, found in slices.items():
        if number > _SLICES:
            break
        name = outcome.labels.names[found.label]
        ends = {"slice": found.ranked[: found.rows], "opposite": found.ranked[found.rows :][::-1]}
        for end, ranked in ends.items():
            rows += [
                (number, name, end, wrong[row], gallery(row).thumbnail()) for row in ranked[:_OF_A_SLICE]
            ]
    return pd.DataFrame(rows, columns=["slice", "class", "end", "wrong", "jpeg"])


def of_leading_edit(edited: Edited, names: list[str], gallery: Gallery) -> pd.DataFrame:
    """A few images whose answer it flips, `before` and `after`."""
    rows = []
    for leading in counting(edited.edits).head(1).itertuples():
        measured = edited.measured[leading.edit]
        flipped = measured.pairs[measured.pairs["with_donor"]].drop_duplicates("row").head(_IN_A_ROW)
        for pair in flipped.itertuples():
            picture, edit, donor = gallery(pair.row), measured.edit, None
            if isinstance(edit, Transplant):
                edit, donor = edit.placed(pair.donor), gallery(pair.donor)
            before, after = (
                each.thumbnail(padded=False) for each in (picture, edit.apply(picture, donor, pair.row))
            )
            rows.append((leading.edit, leading.box, names[pair.said], leading.toward, before, after))
    return pd.DataFrame(rows, columns=["edit", "box", "class", "toward", "before", "after"])


def of_galleries(edited: Edited, outcome: Outcome, copies: pd.DataFrame, gallery: Gallery) -> pd.DataFrame:
    """For each `figure`, strips of images under a `title`."""
    strips = {
        "edit_map": _backdrop(edited, gallery),
        "spots": _spots(edited, outcome.labels.names, gallery),
        "parts": _parts(edited, gallery),
        "copies": _copies(copies, gallery),
    }
    rows = [
        (figure, title, picture.thumbnail(padded=figure != "edit_map"))
        for figure, own in strips.items()
        for title, pictures in own.items()
        for picture in pictures
    ]
    return pd.DataFrame(rows, columns=["figure", "title", "jpeg"])


def _backdrop(edited: Edited, gallery: Gallery) -> dict[str, list[Picture]]:
    """A donor of the strongest window, for the map to lie over."""
    if "window" not in edited.measured:
        return {}
    pairs = edited.measured["window"].pairs
    return {"donor": [gallery(pairs.loc[pairs["with_donor"].idxmax(), "donor"])]}


def _spots(edited: Edited, names: list[str], gallery: Gallery) -> dict[str, list[Picture]]:
    found = edited.measured.get("spot")
    if not (found and found.counts and isinstance(found.edit, Spot)):
        return {}
    donors = found.pairs.groupby("donor")["with_donor"].mean().nlargest(_SPOTS).index
    title = f"The spots that flip most answers, in their images of class {shortened(names[found.toward])}"
    return {title: [_lit(gallery(donor), found.edit.masks[donor]) for donor in donors]}


def _parts(edited: Edited, gallery: Gallery) -> dict[str, list[Picture]]:
    strips = {}
    for row in edited.parts.itertuples():
        part = edited.measured[f"{Part.PREFIX}{row.part}"].edit
        assert isinstance(part, Part)
        largest_first = pd.Series({donor: mask.mean() for donor, mask in part.masks.items()}).nlargest(
            len(part.masks)
        )
        donors = largest_first.index[:: max(len(largest_first) // _OF_A_PART, 1)][:_OF_A_PART]
        title = f"Part {row.part} → {shortened(row.toward, 16)}: flips {max(row.flips, 0):.0%}"
        strips[title] = [_lit(gallery(donor), part.masks[donor]) for donor in donors]
    return strips


def _copies(copies: pd.DataFrame, gallery: Gallery) -> dict[str, list[Picture]]:
    """Those that are not exact come first, since it is they that need a look."""
    shown = copies.sample(frac=1, random_state=0).sort_values("exact", kind="stable").head(_IN_A_ROW)
    titles = {"row": "Held-out images", "original": "The training image that each is a copy of"}
    return {title: [gallery(row) for row in shown[column]] for column, title in titles.items()}


def _lit(picture: Picture, mask: np.ndarray) -> Picture:
    """With a white line around what the mask marks, and the rest dimmed."""
    image = picture.rgb()
    image.thumbnail((256, 256))
    pixels, inside = np.asarray(image), stretched(mask, image.height, image.width)
    line = ndimage.binary_dilation(inside, iterations=max(max(image.size) // 100, 1)) & ~inside
    dimmed = np.where(inside[..., None], pixels, _DIMMED * pixels)
    return picture.with_pixels(np.where(line[..., None], 255, dimmed))
