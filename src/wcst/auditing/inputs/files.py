"""Images that are files in a folder."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from wcst.auditing.inputs.images import Used
from wcst.auditing.inputs.listing import Listing, list_pictures
from wcst.auditing.inputs.picture import Picture, as_image
from wcst.auditing.inputs.stream import mapped_ahead
from wcst.auditing.inputs.subject import Subject, in_box, in_files
from wcst.auditing.inputs.tree import NoPictures
from wcst.auditing.settings import Layout
from wcst.data.decode import UnreadableImage, file_factors, is_deep, open_picture, open_unscaled
from wcst.data.users_code import is_reference, resolve
from wcst.errors import InputError
from wcst.networks.loading.spec import ModelSpec


class ImageFiles:
    def __init__(self, listing: Listing, folder: Path) -> None:
        self.listed, self.folder = listing, folder
        self._files = listing.rows["file"].tolist()

    def __len__(self) -> int:
        return len(self._files)

    def scan(self, use: Callable[[int, Picture], Used], threads: int) -> Iterator[Used]:
        def used(row: int) -> Used | None:
            try:
                picture = self._open(row)
            except (UnreadableImage, OSError):
                return None
            return use(row, picture)

        any_read = False
        for each in mapped_ahead(used, range(len(self)), threads):
            if each is not None:
                any_read = True
                yield each
        if not any_read:
            raise NoPictures(self.folder, self._files)

    def listing(self, outputs: int) -> Listing:
        return self.listed

    def picture(self, row: int) -> Picture:
        try:
            return self._open(row)
        except (UnreadableImage, OSError) as error:
            file = self.folder / self._files[row]
            raise InputError(f"{file} can no longer be read ({error}). Run again.") from None

    def file_factors(self, rows: Sequence[int]) -> pd.DataFrame:
        return file_factors(self.folder / self._files[row] for row in rows)

    def subject(self, given: Sequence[float] | str | Path) -> Subject:
        """From a box, or from a folder of masks."""
        return in_files(Path(given), self._files) if isinstance(given, str | Path) else in_box(given)

    def _open(self, row: int) -> Picture:
        """Pictures with a range of their own reach the user's transform as they are."""
        content, span = (self.folder / self._files[row]).read_bytes(), self.listed.span
        image = open_unscaled(content) if span else open_picture(content)
        values = np.asarray(image)
        if span is None or not is_deep(image.mode):
            return Picture(values, as_image, image)
        black, step = span[0], (span[1] - span[0]) / 255 or 1.0
        pixels = (np.nan_to_num(values[..., None].astype(np.float32), posinf=0, neginf=0) - black) / step
        return Picture(pixels, partial(_as_deep_image, black=black, step=step, kind=values.dtype), image)


def _as_deep_image(pixels: np.ndarray, black: float, step: float, kind: np.dtype) -> Image.Image:
    values = pixels[..., 0].astype(np.float64) * step + black
    if kind.kind != "f":
        values = values.round().clip(np.iinfo(kind).min, np.iinfo(kind).max)
    return Image.fromarray(values.astype(kind))


def image_files(
    table: Path | None, folder: Path, layout: Layout, classes: Sequence[str] | None, model: ModelSpec
) -> ImageFiles:
    """The user's modules are imported first, since one may teach Pillow a format."""
    for reference in filter(is_reference, (model.name, model.transform)):
        resolve(str(reference))
    return ImageFiles(list_pictures(table, folder, layout, classes, bool(model.transform)), folder)
