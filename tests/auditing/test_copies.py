"""Near copies between held-out and training images, and what the files themselves give away."""

import numpy as np
import pandas as pd
import pytest
import torch
from browser import look_at
from on_files import audited
from PIL import Image, ImageOps
from scipy import ndimage
from sklearn.neighbors import NearestNeighbors
from torchvision.transforms.functional import to_tensor

import wcst
from wcst.auditing import copies
from wcst.auditing.inputs.listing import list_pictures
from wcst.auditing.settings import Layout
from wcst.data.decode import file_factors
from wcst.networks.loading.spec import ModelSpec

SIDE, COUNT = 96, 8


def scene(seed):
    """Blobs with a hue of their own, and the brighter the odder the seed."""
    random = np.random.default_rng(seed)
    blobs = ndimage.gaussian_filter(random.normal(size=(SIDE, SIDE)), 2)
    pixels = 90 + 60 * (seed % 2) + 35 * blobs[..., None] / blobs.std() + random.normal(0, 12, 3)
    return Image.fromarray(pixels.clip(0, 255).astype("uint8"))


def brightness(batch):
    return 50 * (batch.mean((1, 2, 3)) - 0.47)


def audit(held_out, trained):
    test, train = (
        [(to_tensor(image), place % 2) for place, image in enumerate(each)] for each in (held_out, trained)
    )
    return wcst.audit_model(brightness, test, train=train, edits=[], tried=[])


CHANGES = [
    lambda image: image,
    ImageOps.mirror,
    lambda image: image.rotate(12, Image.Resampling.BICUBIC, fillcolor=image.resize((1, 1)).getpixel((0, 0))),
    lambda image: image.resize((SIDE, SIDE), box=(10, 4, 90, 84)),
    lambda image: image.resize((70, 70)).resize((SIDE, SIDE)),
    lambda image: image.transpose(Image.Transpose.ROTATE_180),
]


def test_copies_are_found_however_they_were_changed_left_out_and_shown(tmp_path):
    trained = [scene(seed) for seed in range(COUNT)]
    changed = [change(image) for change, image in zip(CHANGES, trained, strict=False)]
    found = audit([*changed, *(scene(100 + seed) for seed in range(34))], trained)
    pairs = found.examined.copy_pairs
    assert pairs["copy_of"].tolist() == [f"training item {number}" for number in range(6)]
    assert pairs["exact"].tolist() == [True] + [False] * 5
    assert found.to_dict()["copies"] == {"checked": 40, "found": 6} and found.rows == 34
    assert found.headline.startswith("Of the 40 held-out images, 6 (15%) are copies")
    page = look_at(found.report(tmp_path / "report.html", show_pictures=True))
    assert page.figures == 1 and b"item 1,training item 1" in page.downloads["copies.csv"]


def watermarked(seed):
    """Each class has a banner of its own, over nearly half of the image."""
    marked = scene(seed)
    marked.paste(scene(1000 + seed % 2).crop((0, 0, SIDE, 44)))
    return marked


def on_its_classes_backdrop(seed):
    backdrop = scene(1000 + seed % 2)
    backdrop.paste(scene(seed).crop((0, 0, 48, 48)), (24, 24))
    return backdrop


def under_a_fixed_camera(seed):
    view = scene(1000)
    view.paste(scene(seed).crop((0, 0, 8, 8)), (4, 4))
    return view


@pytest.mark.parametrize("made", [watermarked, on_its_classes_backdrop, under_a_fixed_camera])
def test_what_different_images_share_gives_keypoints_but_makes_no_copy(made, monkeypatch):
    agree, fitted = copies._agree, []
    monkeypatch.setattr(copies, "_agree", lambda *pair: fitted.append(1) or agree(*pair))
    found = audit([made(100 + seed) for seed in range(COUNT)], [made(seed) for seed in range(COUNT)])
    assert len(fitted) >= COUNT and found.copies.found == 0


def test_the_headline_says_if_only_a_sample_was_searched_or_nothing_else_is_left(monkeypatch):
    trained = [scene(seed) for seed in range(COUNT)]
    nothing_new = audit([ImageOps.mirror(image) for image in trained], trained)
    assert nothing_new.status == "undecided" and "no score here says" in nothing_new.headline
    monkeypatch.setattr(copies, "MOST_CHECKED", 4)
    sampled = audit([scene(100 + seed) for seed in range(20)], trained)
    assert "Only a sample of 4 of the 20 held-out images" in sampled.headline


def test_the_neighbours_are_those_of_a_search_over_all_at_once(monkeypatch):
    monkeypatch.setattr(copies, "_ROWS_AT_ONCE", 7)
    values, among = np.random.default_rng(0).normal(size=(80, 9)), np.arange(20, 80)
    expected = NearestNeighbors(metric="cosine").fit(values[among]).kneighbors(values[:20], 5)[1]
    assert (copies._nearest(copies.Space(values, 5), np.arange(20), among) == among[expected]).all()


def test_a_files_factors_are_of_the_upright_image(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    scene(0).resize((30, 20)).save(file := tmp_path / "turned.png", "JPEG", exif=exif)
    assert file_factors([file]).to_numpy().tolist() == [[20, 30, 2 / 3, "JPEG", file.stat().st_size / 600]]


@pytest.mark.parametrize("differs", [True, False])
def test_the_report_names_a_size_and_a_format_that_give_the_label_away(farm, tmp_path, differs):
    random = np.random.default_rng(0)
    for number in range(120):
        is_other = number % 2 if differs else number // 2 % 2
        pixels = random.integers(100, 156, (16, 12 + 8 * is_other + number // 4 % 3, 3), dtype="uint8")
        (folder := tmp_path / "photos" / ("cat", "dog")[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{number}.{('png', 'bmp')[is_other]}")
    spec = ModelSpec("farm_nets:linear", str(farm / "weights.safetensors"))
    with torch.no_grad():
        found = audited(
            spec,
            list_pictures(None, tmp_path / "photos", Layout()),
            tmp_path / "photos",
            classes=["cat", "dog"],
        )
    told = pd.DataFrame(found.to_dict()["checks"])["detail"].iloc[-1]
    assert ({"width", "format"} <= set(found.examined.tied_factors["factor"])) == differs
    assert ("format (1.00)" in told) if differs else told == "none stands out"
