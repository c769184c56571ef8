"""Copies go by their pixels, in a study and in an audit."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, PngImagePlugin

from wcst.auditing.inputs.files import ImageFiles
from wcst.auditing.inputs.listing import Listing
from wcst.auditing.inputs.stream import temporary_rows
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.predict import predict
from wcst.data.dataset import Dataset
from wcst.data.photos import Photo, prepare_photos


def saved(image, kind, **how):
    image.save(file := io.BytesIO(), kind, **how)
    return file.getvalue()


@pytest.fixture
def files():
    """Five files of one picture, and one that differs from it in a single pixel."""
    jpeg = saved(
        Image.fromarray(np.random.default_rng(0).integers(256, size=(96, 64), dtype=np.uint8)), "JPEG"
    )
    image, comment, turned = Image.open(io.BytesIO(jpeg)), PngImagePlugin.PngInfo(), Image.Exif()
    comment.add_text("Software", "an editor")
    turned[0x0112] = 6
    other = image.copy()
    other.putpixel((0, 0), 255 - image.getpixel((0, 0)) // 2)
    return [
        *(jpeg, saved(image, "PNG", pnginfo=comment), saved(image.convert("RGB"), "BMP")),
        *(saved(image.convert("RGBA"), "PNG"), saved(image.rotate(90, expand=True), "PNG", exif=turned)),
        saved(other, "PNG"),
    ]


def test_a_study_stores_them_once(files, tmp_path):
    prepare_photos((Photo(str(n), file, {}) for n, file in enumerate(files)), tmp_path, tmp_path, 8)
    table = Dataset.open(tmp_path).table
    assert table["row"].tolist() == [0] * 5 + [1] and table["picture"].nunique() == 2


def test_an_audit_gives_them_one_number(files, tmp_path):
    for n, file in enumerate(files):
        (tmp_path / str(n)).write_bytes(file)
    listing = Listing(pd.DataFrame({"file": list("012345"), "label": "a"}), [], {}, None, [])
    model = Classifier(
        torch.nn.Flatten(),
        lambda _: torch.zeros(2),
        {"classes": ["a", "b"], "order": "", "input": "", "fetched": {}},
    )
    with temporary_rows(6) as kept:
        *copies, other = predict(model, ImageFiles(listing, tmp_path), kept).answers["picture"]
    assert len(set(copies)) == 1 and other not in copies
