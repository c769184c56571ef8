"""The edits, through `wcst.audit_model`, on models whose rule is written by hand."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from browser import look_at
from PIL import Image, ImageDraw
from torch import nn
from torch.utils.data import DataLoader, IterableDataset, SubsetRandomSampler, TensorDataset
from torchvision.transforms.functional import gaussian_blur

import wcst
from wcst.auditing.edits.examiner import difference
from wcst.auditing.edits.pairs import make_pools
from wcst.auditing.edits.transplants import Window
from wcst.auditing.inputs.files import ImageFiles
from wcst.auditing.inputs.listing import Listing

SIDE = 24
TAG = (..., slice(2, 4), slice(18, 20))
NO_SPOT = ["window", "frame", "colour", "blur", "compression", "noise"]


class Rule(nn.Module):
    """Says the second class where `score` is above 0, and counts the pictures that it is given."""

    def __init__(self, score):
        super().__init__()
        self.score, self.seen = score, 0

    def forward(self, pictures):
        self.seen += len(pictures)
        score = self.score(pictures)
        return score if score.ndim == 2 else torch.stack([-score, score], 1)


def noise(count=400, classes=2, side=SIDE):
    generator = torch.Generator().manual_seed(0)
    return 0.2 + 0.4 * torch.rand(count, 3, side, side, generator=generator), torch.arange(count) % classes


def tagged(pictures, rows):
    pictures[(rows, *TAG)] = 1
    return pictures


def reads_tag(pictures):
    return 20 * (pictures[TAG].mean((1, 2, 3)) - 0.8)


def roughness(pictures):
    return pictures.diff(dim=3).abs().mean((1, 2, 3))


def holds_tag(box):
    left, top, right, bottom = (round(SIDE * edge) for edge in box)
    return left <= 18 and right >= 20 and top <= 2 and bottom >= 4


@pytest.fixture(scope="module")
def with_tag():
    pictures, labels = noise()
    return tagged(pictures, labels == 1), labels


@pytest.fixture(scope="module")
def audit_of_tag(with_tag):
    return wcst.audit_model(Rule(reads_tag), TensorDataset(*with_tag), classes=["cat", "<b>$dog$"])


def test_a_tag_on_which_the_model_makes_no_mistake_is_found_and_boxed(audit_of_tag):
    printed = json.loads(json.dumps(audit_of_tag.to_dict(), allow_nan=False))
    first = printed["edits"][0]
    assert (printed["accuracy"], printed["status"]) == (1, "suspect")
    assert (first["edit"], first["flips"], first["counts"]) == ("window", 1, True)
    assert [round(SIDE * edge) for edge in first["box"]] == [18, 2, 20, 4]
    assert [each["flips"] for each in printed["edits"]] == sorted(audit_of_tag.edits["flips"], reverse=True)
    assert "top right" in printed["headline"] and "100% of the" in printed["headline"]
    assert "shortcut" not in printed["headline"]


def test_the_report_shows_pictures_only_when_it_is_asked_to(audit_of_tag, tmp_path):
    page = look_at(audit_of_tag.report(tmp_path / "plain.html"))
    assert page.figures == 1 and "show_pictures=True" in page.text and "<b>$dog$" in page.text
    assert "collect images of class" in page.text and b"window,1.0," in page.downloads["edits.csv"]
    jpeg_in_base64 = b"/9j/"
    assert not any(jpeg_in_base64 in content for content in page.downloads.values())
    shown = audit_of_tag.report(tmp_path / "shown.html", show_pictures=True)
    assert shown.read_text("utf-8").count("<img") == 3


def test_flips_are_the_share_of_answers_that_the_part_really_decides(with_tag):
    """The tag is read only where the lower half is bright, which it is in a random 60% of the pictures."""
    pictures, labels = with_tag[0].clone(), with_tag[1]
    bright = torch.rand(len(labels), generator=torch.Generator().manual_seed(1)) < 0.6
    pictures[:, 0, 12:] = bright[:, None, None].float()
    pictures[:, 1, 12:] = labels[:, None, None].float()

    def score(batch):
        is_bright, true_class = batch[:, :2, 12:].mean((2, 3)).T
        return torch.where(is_bright > 0.5, reads_tag(batch), true_class - 0.5)

    found = wcst.audit_model(Rule(score), TensorDataset(pictures, labels), edits=["window"])
    (window,) = found.edits.itertuples()
    assert window.low < 0.6 < window.high and holds_tag(window.box)


def test_bars_are_named_as_the_frame_and_a_cast_as_the_colour():
    pictures, labels = noise()
    barred, tinted = pictures.clone(), pictures.clone()
    barred[labels == 1, :, :2] = barred[labels == 1, :, -2:] = 0
    tinted[labels == 1, 2] += 0.3
    rules = {
        "frame": (barred, lambda batch: 0.1 - batch[:, :, [0, 1, -2, -1]].mean((1, 2, 3))),
        "colour": (tinted, lambda batch: batch[:, 2].mean((1, 2)) - 0.55),
    }
    for name, (data, score) in rules.items():
        found = wcst.audit_model(Rule(score), TensorDataset(data, labels))
        assert found.counting_edits.iloc[0][["edit", "flips"]].tolist() == [name, 1]


def test_a_mark_that_is_wider_than_a_window_gets_a_region_that_holds_it_all():
    pictures, labels = noise()
    pictures[labels == 1, :, 18:20, 2:22] = 1
    model = Rule(lambda batch: 10 * (batch[:, :, 18:20, 2:22].mean((1, 2, 3)) - 0.55))
    box = wcst.audit_model(model, TensorDataset(pictures, labels), edits=["window"]).edits.loc[0, "box"]
    assert [round(SIDE * edge) for edge in box] == [2, 18, 22, 20]


def test_blur_counts_only_where_the_classes_differ_in_it():
    pictures, labels = noise()
    blurred = torch.where(labels[:, None, None, None] == 1, gaussian_blur(pictures, 5, 1.0), pictures)
    reads_blur = Rule(lambda batch: 0.08 - roughness(batch))
    learned = wcst.audit_model(reads_blur, TensorDataset(blurred, labels), edits=["blur", "window"])
    assert learned.counting_edits["edit"].tolist() == ["blur"] and "are blurrier" in learned.headline

    pictures[labels == 1] += 0.2
    breaks = Rule(lambda batch: torch.maximum(batch.mean((1, 2, 3)) - 0.5, 0.08 - roughness(batch)))
    brittle = wcst.audit_model(breaks, TensorDataset(pictures, labels), edits=["blur", "window"])
    assert brittle.edits.iloc[0][["edit", "flips", "counts"]].tolist() == ["blur", 1, False]
    assert brittle.status == "clear"


def test_answers_that_any_seam_flips_do_not_count():
    labels = torch.arange(400) % 2
    flat = (0.1 + 0.5 * labels + 0.3 * torch.linspace(0, 1, 400))[:, None, None, None].expand(
        -1, 3, SIDE, SIDE
    )
    model = Rule(lambda batch: torch.where(roughness(batch) > 0, 1, batch.mean((1, 2, 3)) - 0.5))
    found = wcst.audit_model(model, TensorDataset(flat, labels), edits=["window", "frame"])
    assert found.accuracy == 1 and (found.edits["flips"] == 0).all()


def test_a_mark_on_one_class_of_five_is_found_within_the_limit_of_passes():
    pictures, labels = noise(classes=5)
    pictures += 0.08 * labels[:, None, None, None]

    def logits(batch):
        level = (batch.mean((1, 2, 3)) - 0.4) / 0.08
        by_level = -((level[:, None] - torch.arange(5)) ** 2)
        by_level[:, 3] += 100 * (batch[TAG] > 0.8).all((1, 2, 3))
        return by_level

    model = Rule(logits)
    found = wcst.audit_model(model, TensorDataset(tagged(pictures, labels == 3), labels), edits=NO_SPOT)
    window = found.edits.set_index("edit").loc["window"]
    assert window["toward"] == "3" and window["counts"] and holds_tag(window["box"])
    assert model.seen - len(labels) <= 20_000


def test_the_passes_are_limited_however_many_pictures_and_classes_there_are():
    pictures, labels = noise(3000, side=12)
    pictures[labels == 1, :, :1] = 1
    model = Rule(lambda batch: batch[:, :, :1].mean((1, 2, 3)) - 0.5)
    assert len(wcst.audit_model(model, TensorDataset(pictures, labels), edits=NO_SPOT).counting_edits) > 1
    assert model.seen - 3000 <= 5000

    labels = torch.arange(1500) % 125
    greys = (labels / 125)[:, None, None, None] + 0.001 * torch.rand(1500, 1, 6, 6)
    model = Rule(lambda batch: -(batch.mean((1, 2, 3))[:, None] - torch.arange(125) / 125).abs())
    found = wcst.audit_model(model, TensorDataset(greys, labels), edits=NO_SPOT)
    assert 15_000 < model.seen - 1500 <= 20_000
    assert 0 < len(found.examined.untried) < 50 and "left untried" in " ".join(found.notes)


def test_each_finding_gets_its_own_edits(tmp_path):
    pictures, _ = noise()
    labels = torch.stack([torch.arange(400) % 2, torch.arange(400) // 2 % 2], 1)
    pictures[labels[:, 1] == 1, 2] += 0.3
    model = Rule(lambda batch: torch.stack([reads_tag(batch), 20 * (batch[:, 2].mean((1, 2)) - 0.55)], 1))
    data = TensorDataset(tagged(pictures, labels[:, 0] == 1), labels)
    found = wcst.audit_model(model, data, classes=["drain", "blue"], edits=["window", "colour"])
    counting = [(each["finding"], each["edit"]) for each in found.to_dict()["edits"] if each["counts"]]
    assert sorted(counting) == [("blue", "colour"), ("drain", "window")] and found.status == "suspect"
    page = found.report(tmp_path / "findings.html", show_pictures=True).read_text("utf-8")
    assert "follows the top right" in page and "overall color" in page


def test_the_users_own_edit_is_counted_and_a_broken_one_is_named(with_tag):
    def paint_out(image):
        ImageDraw.Draw(image).rectangle((16, 0, 23, 7), fill="black")
        return image

    data = TensorDataset(*with_tag)
    found = wcst.audit_model(Rule(reads_tag), data, edits=[paint_out])
    assert found.edits.loc[0, ["edit", "flips", "source", "toward"]].tolist() == ["paint_out", 1, "1", "0"]
    assert found.status == "suspect"
    for edit, cause in ((np.asarray, "must return a PIL image"), (int, "int fails on"), ("color", "colour")):
        with pytest.raises(wcst.InputError, match=cause):
            wcst.audit_model(Rule(reads_tag), data, edits=[edit])


def test_a_slice_is_described_by_the_region_that_explains_it():
    """The tag is on half of each class, and overrules the class's own brightness."""
    pictures, labels = noise()
    pictures += 0.1 * labels[:, None, None, None]
    tagged(pictures, torch.arange(400) // 2 % 2 == 1)
    model = Rule(lambda batch: torch.maximum(reads_tag(batch), batch.mean((1, 2, 3)) - 0.45))
    (differs,) = wcst.audit_model(model, TensorDataset(pictures, labels)).slices["differs"]
    assert "top right" in differs and "σ" not in differs


def test_cues_meet_their_pictures_whatever_order_the_loader_has():
    pictures, labels = noise()
    has_tag = torch.arange(400) // 2 % 2 == 1
    normalised = (tagged(pictures, has_tag) - 0.45) / 0.2
    model = Rule(lambda batch: reads_tag(0.2 * batch + 0.45)).train()
    loader = DataLoader(TensorDataset(normalised, labels), 7, sampler=SubsetRandomSampler(range(100, 400)))
    found = wcst.audit_model(model, loader, cues={"tag": has_tag.numpy()}, edits=[])
    assert (found.rows, found.cues.loc["tag", "pull"], found.status) == (300, 1, "shortcut")
    assert model.training
    with pytest.raises(wcst.InputError, match="300 rows, and the data set has 400"):
        wcst.audit_model(model, loader, cues={"tag": has_tag.numpy()[100:]})


def test_data_that_can_only_be_iterated_over_and_a_plain_function_serve_too(with_tag):
    class Stream(IterableDataset):
        def __iter__(self):
            return zip(*with_tag, strict=True)

    found = wcst.audit_model(
        lambda batch: reads_tag(batch).sigmoid(), DataLoader(Stream(), 64), edits=["window"]
    )
    assert found.accuracy == 1 and holds_tag(found.edits.loc[0, "box"])


@pytest.mark.parametrize(
    "item, cause",
    [
        ((Image.new("RGB", (SIDE, SIDE)), 0), "the transform"),
        ((torch.zeros(100), 0), "channels × height × width"),
        ((torch.zeros(3, SIDE, SIDE), "cat"), "Number the classes"),
        ((torch.zeros(3, SIDE, SIDE), 0.5), "regression"),
        ((torch.zeros(3, SIDE, SIDE), 2), "need 3 outputs"),
        ((torch.zeros(3, SIDE, SIDE), 1), "all of one class"),
        ({"image": 0}, "pairs of"),
    ],
)
def test_data_that_cannot_be_audited_is_told_why(item, cause):
    with pytest.raises(wcst.InputError, match=cause):
        wcst.audit_model(Rule(reads_tag), [item] * 4)


def test_a_few_patients_cannot_make_an_edit_count(with_tag):
    patients = np.arange(400) % 6
    found = wcst.audit_model(Rule(reads_tag), TensorDataset(*with_tag), group=patients, edits=["window"])
    assert found.edits.loc[0, ["flips", "counts"]].tolist() == [1, False] and found.status == "undecided"


def test_no_patient_both_chooses_an_edit_and_measures_it():
    rows = np.arange(600)
    trained, units = rows < 300, rows // 6
    pools = make_pools(rows % 2, np.where(trained, -1, (rows + (rows % 5 == 0)) % 2), trained, units)
    screening, fresh = (pool.toward(1, 200) for pool in pools[:2])
    used = [{*units[pairs[["row", "donor", "control"]].to_numpy().ravel()]} for pairs in (screening, fresh)]
    assert not used[0] & used[1]
    assert trained[fresh["donor"]].all() and not trained[fresh["row"]].any() and (fresh["row"] % 5 > 0).all()


def test_the_interval_is_that_of_newcombes_own_example():
    """Newcombe 1998, table II, method 10: 56/70 less 48/80."""
    found = difference(np.arange(70) < 56, 70, np.arange(80) < 48, 80)
    assert found[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_a_scan_of_12_bits_keeps_its_values_outside_the_window(tmp_path):
    scans = np.random.default_rng(0).integers(4096, size=(2, 12, 12), dtype="uint16")
    for number, scan in enumerate(scans):
        Image.fromarray(scan).save(tmp_path / f"{number}.png")
    listing = Listing(pd.DataFrame({"file": ["0.png", "1.png"]}), [], {}, None, [], span=(0, 4095))
    gallery = ImageFiles(listing, tmp_path).picture
    edited = Window("window", (0, 0, 1 / 3, 1 / 2)).apply(gallery(0), gallery(1)).restored()
    scans[0, :6, :4] = scans[1, :6, :4]
    assert edited.mode == "I;16" and (np.asarray(edited) == scans[0]).all()
