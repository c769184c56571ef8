"""Splits with painted cues."""

import numpy as np
import pytest

import wcst
from wcst import CueRule, Dataset, InputError, SplitSettings, make_split
from wcst.data.images import ArrayImages, Palette
from wcst.data.splits.facts import describe_split
from wcst.data.splits.split import read_split, write_split

PHOTOS = np.random.default_rng(0).integers(100, 140, (300, 16, 16, 3), dtype=np.uint8)
SPECIES = np.array(["cat", "dog", "fox"])[np.arange(300) % 3]
DATASET = Dataset.from_arrays(PHOTOS, {"species": SPECIES})
SIZES = SplitSettings(diagonal_size=90, full_size=135, test_per_cell=10)
PAINTED = {"cast": CueRule(paint="tint", strength=0.5), "mark": CueRule(paint="patch")}


def cast_and_mark(part):
    """As a reader would see them: the strongest channel in the middle, and in the corner."""
    pixels = part.rgb()
    return pixels[:, 4:].mean(axis=(1, 2)).argmax(axis=1), pixels[:, 0, 0].argmax(axis=1)


def levels(split, part, cue):
    names = np.array(split.class_names[cue])[getattr(split, part).cells[:, split.cues.index(cue)]]
    return [int(name.removeprefix("level ")) for name in names]


@pytest.mark.parametrize("cues", [["species", "cast", "mark"], ["mark", "cast"]])
def test_a_label_alone_fills_every_cell_and_each_picture_shows_its_levels(cues):
    split = make_split(DATASET, cues, SIZES, rules=PAINTED, classes=3)
    assert np.bincount(split.test.cell_numbers).tolist() == [10] * 3 ** len(cues)
    for part in ("diagonal", "full", "test"):
        cast, mark = cast_and_mark(getattr(split, part))
        assert (cast.tolist(), mark.tolist()) == (levels(split, part, "cast"), levels(split, part, "mark"))
    trained_on = {*split.rows("diagonal")["source"], *split.rows("full")["source"]}
    assert trained_on.isdisjoint(split.rows("test")["source"])
    assert split.rows("diagonal")["source"].is_unique


def test_a_painted_cue_outside_the_set_varies_at_random_and_is_recorded():
    split = make_split(DATASET, ["species", "cast"], SIZES, rules=PAINTED)
    _, mark = cast_and_mark(split.diagonal)
    assert [f"level {level}" for level in mark] == split.rows("diagonal")["mark"].tolist()
    assert all(len(set(mark[split.diagonal.labels == label])) == 3 for label in range(3))


def test_the_strength_changes_the_pixels_and_not_which_pictures_are_drawn():
    faint, plain = (
        make_split(DATASET, ["species", "cast"], SIZES, rules={"cast": CueRule(paint="tint", strength=each)})
        for each in (0, 1)
    )
    assert faint.table.equals(plain.table) and not np.array_equal(faint.test.pixels, plain.test.pixels)
    assert np.array_equal(faint.test.rgb(), PHOTOS[faint.rows("test")["row"]])


def test_a_sprite_is_coloured_before_it_is_painted():
    masks = np.full((300, 16, 16, 1), 255, np.uint8)
    palette = Palette("color", {"red": [255, 0, 0], "green": [0, 255, 0], "blue": [0, 0, 255]})
    sprites = Dataset(ArrayImages(masks, palette), DATASET.table)
    split = make_split(sprites, ["color", "mark"], SIZES, rules={"mark": PAINTED["mark"]})
    color, mark = cast_and_mark(split.test)
    assert np.array(split.class_names["color"])[split.test.cells[:, 0]].tolist() == [
        list(palette.colors)[channel] for channel in color
    ]
    assert mark.tolist() == levels(split, "test", "mark")


def test_a_stored_split_paints_the_same_pixels_again(tmp_path):
    rules = {"grain": CueRule(paint="noise", strength=0.3), "mark": PAINTED["mark"]}
    split = make_split(DATASET, ["species", "grain"], SIZES, rules=rules)
    write_split(split, tmp_path / "split.csv")
    assert np.array_equal(read_split(tmp_path / "split.csv", DATASET.images).test.rgb(), split.test.rgb())


def test_a_painted_cue_cannot_take_a_columns_name():
    with pytest.raises(InputError, match="already has a column 'species'"):
        make_split(DATASET, ["species", "cast"], rules=PAINTED | {"species": CueRule(paint="blur")})


def grey_pets():
    images = np.random.default_rng(0).integers(90, 110, size=(200, 16, 16, 3), dtype=np.uint8)
    return wcst.Dataset.from_arrays(images, {"pet": np.arange(200) % 2})


@pytest.mark.parametrize("painter", ["tint", "patch", "frame", "stripes", "noise", "blur"])
def test_a_cue_is_painted_as_if_no_other_had_its_painter_and_no_set_has_two_such(painter):
    rules = {"faint": wcst.CueRule(paint=painter, strength=0.8), "strong": wcst.CueRule(paint=painter)}
    alone = wcst.make_split(grey_pets(), ["pet", "faint"], rules={"faint": rules["faint"]})
    beside = wcst.make_split(grey_pets(), ["pet", "faint"], rules=rules)
    assert np.array_equal(beside.test.rgb(), alone.test.rgb())
    assert "strong" not in set(describe_split(beside, {}, {"strong": wcst.CueRule()})["cue"])
    with pytest.raises(wcst.InputError, match="would cover the other"):
        wcst.make_split(grey_pets(), ["pet", "faint", "strong"], rules=rules)


def test_a_mark_of_the_users_that_another_cue_covers_is_refused():
    def dot(pixels, level, *_):
        pixels[0, 0] = 255 * level
        return pixels

    rules = {"dot": wcst.CueRule(paint=dot), "patch": wcst.CueRule(paint="patch")}
    with pytest.raises(wcst.InputError, match="'patch' is painted over all of 'dot'"):
        wcst.make_split(grey_pets(), ["pet", "dot"], rules=rules)
