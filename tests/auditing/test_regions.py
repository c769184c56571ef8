"""Spots, the subject, parts, and edits pooled over many classes, on models whose rule is written by hand."""

import numpy as np
import pytest
import torch
from browser import look_at
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy import stats
from torch import nn
from torch.nn.functional import avg_pool2d
from torch.utils.data import TensorDataset
from torchvision.transforms import CenterCrop, Compose, Resize, ToTensor
from torchvision.transforms.functional import gaussian_blur

import wcst
from wcst.auditing.edits.kinds import edits_named
from wcst.auditing.inputs.picture import Picture, as_image
from wcst.auditing.inputs.subject import in_files
from wcst.auditing.model.classifier import Classifier
from wcst.auditing.model.shrinking import shrinking
from wcst.auditing.predictions.intervals import sign_test

SIDE, MIDDLE = 16, (0.25, 0.25, 0.75, 0.75)


def noise(count=240, classes=2, seed=0):
    generator = torch.Generator().manual_seed(seed)
    return 0.3 + 0.2 * torch.rand(count, 3, SIDE, SIDE, generator=generator), torch.arange(count) % classes


def stamped(images, rows, channel=0, side=2):
    """Each at a place of its own."""
    corners = np.random.default_rng(len(images) + channel).integers(SIDE - side + 1, size=(len(images), 2))
    for row in np.flatnonzero(rows):
        top, left = corners[row]
        images[row, channel, top : top + side, left : left + side] = 1
    return images


class Head(nn.Module):
    """A linear layer on the reddest 2 × 2 pixels, and on the mean of green."""

    def __init__(self, stamp, green):
        super().__init__()
        self.seen, self.head = 0, nn.Linear(2, 2)
        weight = torch.tensor([[0.0, 0], [stamp, green]])
        self.head.load_state_dict({"weight": weight, "bias": -weight @ torch.tensor([0.75, 0.42])})

    def forward(self, images):
        self.seen += len(images)
        return self.head(
            torch.stack([avg_pool2d(images[:, :1], 2, 1).amax((1, 2, 3)), images[:, 1].mean((1, 2))], 1)
        )


def greener(seed=0):
    images, labels = noise(seed=seed)
    images[labels == 1, 1] += 0.04
    return stamped(images, labels == 1), labels


def test_a_stamp_at_any_place_is_found_by_the_spot_alone_shown_and_mended(tmp_path):
    model, train = Head(stamp=20, green=5), TensorDataset(*greener(1))
    found = wcst.audit_model(
        model, TensorDataset(*greener()), train=train, edits=["window", "spot"], tried=["edited"]
    )
    assert found.counting_edits["edit"].tolist() == ["spot"] and found.counting_edits["flips"].item() > 0.9
    assert found.status == "suspect" and "wherever it lies" in found.headline
    page = look_at(found.report(tmp_path / "report.html", show_pictures=True))
    assert page.figures == 4 and "Cues" not in page.text and "Slices" not in page.text

    images, labels = noise(seed=2)
    images[labels == 1, 1] += 0.04
    model.load_state_dict(found.mended)
    assert (model(stamped(images, labels == 0)).argmax(1) == labels).float().mean() > 0.95


def test_no_spot_counts_for_a_model_that_ignores_the_stamp_and_its_passes_are_limited():
    model = Head(stamp=0, green=100)
    found = wcst.audit_model(model, TensorDataset(*greener()), edits=["spot"])
    assert found.status == "clear" and model.seen < 20_000
    assert "Tested, with nothing found: a small mark at any place." in found.headline
    assert "copies of training images (no training images were given)" in found.headline


def test_a_window_does_not_stand_in_for_a_cast():
    images, labels = noise()
    images[labels == 1, 2] += 0.3
    data = TensorDataset(images, labels)

    def reads_the_middle(batch):
        return 50 * (batch[:, 2, 6:10, 6:10].mean((1, 2)) - 0.55)

    assert wcst.audit_model(reads_the_middle, data, edits=["window"]).edits.loc[0, "counts"]
    found = wcst.audit_model(reads_the_middle, data, edits=["window", "colour"])
    assert found.counting_edits["edit"].tolist() == ["colour"] and found.edits["matched"].tolist() == [
        False,
        True,
    ]


def test_a_window_that_only_carries_its_donors_blur_does_not_lead():
    images, labels = noise()
    images[labels == 1] = gaussian_blur(images[labels == 1], 5, 1.0)

    def reads_blur(batch):
        return 500 * (0.04 - batch[:, :, 6:10, 6:10].diff(dim=3).abs().mean((1, 2, 3)))

    found = wcst.audit_model(reads_blur, TensorDataset(images, labels), edits=["window", "blur"])
    assert found.counting_edits[["edit", "explained_by"]].fillna("").to_numpy().tolist() == [
        ["blur", ""],
        ["window", "blur"],
    ]


def lit(where):
    images, labels = noise()
    images[(labels == 1)[:, None, None, None] & where] += 0.3
    return TensorDataset(images, labels)


INSIDE = torch.zeros(3, SIDE, SIDE, dtype=torch.bool)
INSIDE[:, 4:12, 4:12] = True


def reading(where):
    return lambda batch: 50 * (batch[:, where].mean(1) - 0.55)


@pytest.mark.parametrize("subject", [MIDDLE, INSIDE[:1].expand(240, -1, -1)], ids=["box", "masks"])
def test_the_subject_clears_the_true_evidence_and_convicts_the_background(subject):
    data, edits = lit(INSIDE | ~INSIDE), ["frame", "colour"]
    sound = wcst.audit_model(reading(INSIDE), data, subject=subject, edits=edits)
    assert sound.status == "clear" and (sound.edits["flips"] == 0).all()
    unsound = wcst.audit_model(reading(~INSIDE), data, subject=subject, edits=edits)
    assert unsound.status == "shortcut" and unsound.edits.set_index("edit").loc["background", "flips"] == 1


def test_without_a_subject_both_are_only_suspect():
    for where in (INSIDE, ~INSIDE):
        assert wcst.audit_model(reading(where), lit(INSIDE | ~INSIDE), edits=["colour"]).status == "suspect"


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_no_edit_changes_the_subject_or_takes_anything_of_the_donors(seed):
    random = np.random.default_rng(seed)
    pixels, subjects = (
        random.integers(256, size=(3, 12, 12, 3), dtype="uint8"),
        random.random((2, 12, 12)) < 0.3,
    )
    pixels[2] = np.where(subjects[1, ..., None], pixels[2], pixels[1])
    own, donor, other = (
        Picture(each, as_image, subject=subjects[min(place, 1)]) for place, each in enumerate(pixels)
    )
    for kind in edits_named(["window", "frame", "colour", "blur", lambda image: image.resize((5, 7))], True):
        edit = kind.places()[0]
        edited = edit.apply(own, donor).pixels
        assert (edited == own.pixels)[own.subject].all() and (edited == edit.apply(own, other).pixels).all()


@pytest.mark.parametrize(
    "subject, cause",
    [
        ((10, 10, 50, 50), "shares of the image"),
        ((0, 0, 1, 1), "the whole image"),
        (np.ones((240, SIDE, SIDE)), "nearly all"),
        (np.zeros((240, SIDE, SIDE)), "nothing"),
        (np.ones((3, SIDE, SIDE)), "240 masks"),
    ],
)
def test_a_subject_that_cannot_be_meant_is_refused(subject, cause):
    with pytest.raises(wcst.InputError, match=cause):
        wcst.audit_model(reading(INSIDE), lit(INSIDE), subject=subject)


def test_masks_mean_the_same_however_they_are_saved(tmp_path):
    mask = np.zeros((32, 48), bool)
    mask[8:24, 16:32] = True
    white, cut_out = Image.fromarray(mask).convert("L"), Image.new("RGBA", (48, 32))
    cut_out.putalpha(white)
    palette = Image.fromarray(mask.astype("uint8")).convert("P")
    saved = {
        "0.png": Image.fromarray(mask),
        "1.PNG": Image.fromarray(mask.astype("uint8")),
        "2.jpg": white,
        "3.png": cut_out,
        "4.tif": Image.fromarray(300 * mask.astype("uint16")),
        "5.png": palette,
        "6.png": white.convert("RGBA").resize((96, 64), Image.Resampling.NEAREST),
        "7.png": white.transpose(Image.Transpose.ROTATE_90),
    }
    for name, image in saved.items():
        image.save(tmp_path / name)
    images = [f"train/cat/{number}.jpeg" for number in range(8)]
    subject = in_files(tmp_path, images)
    assert all((subject(row, 32, 48) == mask).all() for row in range(7))
    with pytest.raises(wcst.InputError, match=r"7\.png lies on its side"):
        subject(7, 32, 48)
    with pytest.raises(wcst.InputError, match=r"for 1 of the 9 images, such as dog/8\.jpg"):
        in_files(tmp_path, [*images, "dog/8.jpg"])


def test_a_part_changes_no_status_until_it_is_unwanted_and_keeps_its_number_in_any_order(farm):
    images, labels = noise()
    images[labels == 1, 1] += 0.04
    data, options = (
        TensorDataset(stamped(images, labels == 1, side=5), labels),
        {"parts": "farm_nets:patches"},
    )
    found = wcst.audit_model(Head(stamp=20, green=5), data, edits=["noise"], **options)
    first = found.to_dict()["parts"][0]
    assert found.status == "clear" and f"part {first['part']}" in found.headline
    assert first["toward"] == "1" and first["flips"] > 0.9 and first["in_others"] == 0

    backwards = TensorDataset(*(each.flip(0) for each in data.tensors))
    unwanted = found.parts["part"][:2].tolist()
    judged = wcst.audit_model(Head(stamp=20, green=5), backwards, edits=[], unwanted=unwanted, **options)
    assert judged.status == "shortcut" and len(judged.edits) == 3 and "named as unwanted" in judged.headline
    assert judged.parts.set_index("part").loc[first["part"], "area"] == pytest.approx(first["area"])
    sound = wcst.audit_model(Head(stamp=0, green=100), data, edits=[], unwanted=unwanted[:1], **options)
    assert sound.status == "clear"


def paint_a_corner(image):
    ImageDraw.Draw(image).point((0, 0), fill="white")
    return image


@pytest.mark.parametrize("goes_to_one_class", [True, False])
def test_an_edit_is_pooled_over_classes_that_have_one_image_each(goes_to_one_class):
    """The corner spoils every tenth class's answer: to class 7, or else to the next class."""
    labels = torch.arange(200)
    images = (labels / 255)[:, None, None, None].expand(-1, 3, 4, 4)

    def model(batch):
        said = (255 * batch[:, 0, 2, 2]).round().long()
        spoilt = (batch[:, 0, 0, 0] == 1) & (said % 10 == 0)
        return 9.0 * nn.functional.one_hot(
            torch.where(spoilt, 7 if goes_to_one_class else said + 1, said), 200
        )

    found = wcst.audit_model(model, TensorDataset(images, labels), edits=[paint_a_corner])
    (edit,) = found.to_dict()["edits"]
    assert edit["accuracy_lost"] == pytest.approx(0.1) and edit["lost_low"] < 0.1 < edit["lost_high"]
    assert (edit["counts"], found.status) == ((True, "suspect") if goes_to_one_class else (False, "clear"))
    assert ("costs 10 points of accuracy" in found.headline and edit["toward"] == "7") == goes_to_one_class


def test_the_sign_test_is_scipys_for_one_class_and_rarely_raises_an_alarm_among_many():
    for gains, losses in ((7, 0), (6, 0), (14, 3), (13, 3)):
        expected = stats.binomtest(gains, gains + losses, alternative="greater").pvalue <= 0.01
        assert sign_test(np.array([gains]), np.array([losses]), 0.01).item() == expected
    random = np.random.default_rng(0)
    changes = random.poisson(random.exponential(3, 300), (1000, 300))
    gains = random.binomial(changes, 0.5)
    assert (
        np.mean(
            [sign_test(each, total - each, 0.01).any() for each, total in zip(gains, changes, strict=True)]
        )
        <= 0.015
    )


def test_an_edit_that_cannot_be_decided_keeps_clear_cues_from_making_the_status_clear():
    images, labels = noise(600)
    images[labels == 1] += 0.3
    options = {"cues": {"day": np.arange(600) // 2 % 2}}
    data = TensorDataset(images, labels)
    assert wcst.audit_model(reading(INSIDE), data, edits=["frame"], **options).status == "clear"
    labels[:3] = 2
    rare = wcst.audit_model(
        lambda batch: torch.stack(
            [-reading(INSIDE)(batch), reading(INSIDE)(batch), -99 + batch[:, 0, 0, 0]], 1
        ),
        data,
        edits=["frame"],
        **options,
    )
    assert set(rare.cues["verdict"]) <= {"clear", "undecided"} and rare.examined.untried == ["2"]
    assert rare.status == "undecided" and "1 class was left untried" in rare.headline


@pytest.mark.parametrize(
    "prepare, side", [(Resize((32, 32)), 400), (CenterCrop(32), 800), (lambda image: image, 800)]
)
def test_a_large_image_is_shrunk_only_for_a_model_that_would_shrink_it_too(prepare, side):
    pixels = (
        np.random.default_rng(0).integers(256, size=(100, 100, 3), dtype="uint8").repeat(8, 0).repeat(8, 1)
    )
    model = Classifier(nn.Identity(), Compose([prepare, ToTensor()]), {})
    assert shrinking(lambda _: Picture(pixels, as_image), model)(0).pixels.shape == (side, side, 3)
