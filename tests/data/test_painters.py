import numpy as np
import pytest

from wcst import InputError
from wcst.data.painting.cues import PaintedCue, check_repeatable, painted
from wcst.data.painting.painters import PAINTERS

PHOTOS = np.random.default_rng(0).integers(60, 200, (6, 32, 32, 3), dtype=np.uint8)
GREY = np.full((3, 48, 48, 3), 100, np.uint8)


def with_cue(pictures, paint, strength=1.0, levels=3):
    level_of_each = np.arange(len(pictures)) % levels
    return painted(pictures, {"cue": PaintedCue(paint, strength)}, {"cue": level_of_each}, levels)


@pytest.mark.parametrize("paint", PAINTERS)
def test_no_strength_changes_nothing_and_more_sets_the_levels_further_apart(paint):
    copies = np.repeat(PHOTOS[:1], 5, axis=0)
    assert np.array_equal(with_cue(copies, paint, 0), copies)
    faint, plain = (with_cue(copies, paint, strength, levels=5).astype(int) for strength in (0.4, 1))
    assert len({picture.tobytes() for picture in plain}) == 5
    assert np.abs(plain[0] - plain[-1]).sum() > np.abs(faint[0] - faint[-1]).sum() > 0


def test_three_tints_are_red_green_and_blue():
    assert with_cue(GREY, "tint")[:, 0, 0].tolist() == [[178, 50, 50], [50, 178, 50], [50, 50, 178]]


@pytest.mark.parametrize(("paint", "pixels"), [("patch", 6**2), ("frame", 48**2 - 42**2)])
def test_a_mark_leaves_the_rest_of_the_picture_alone(paint, pixels):
    assert (with_cue(GREY, paint) != GREY).any(axis=-1).sum(axis=(1, 2)).tolist() == [pixels] * 3


def test_stripes_turn_with_the_level():
    upright, lying = with_cue(GREY[:2], "stripes", levels=2)[..., 0]
    assert upright.std(axis=0).max() == 0 < upright.std() and lying.std(axis=1).max() == 0 < lying.std()


def test_a_pictures_paint_does_not_depend_on_which_others_are_painted():
    cues, levels = {"grain": PaintedCue("noise")}, {"grain": np.full(6, 2)}
    whole = painted(PHOTOS, cues, levels, 3)
    assert np.array_equal(painted(PHOTOS[::-1], cues, levels, 3)[::-1], whole)
    assert not np.array_equal(whole[0] - PHOTOS[0], whole[1] - PHOTOS[1])


def test_no_painter_wipes_out_a_mark_whatever_the_order_of_the_cues():
    cues = {"a": PaintedCue("patch"), "b": PaintedCue("blur"), "c": PaintedCue("tint")}
    result = painted(PHOTOS[:1], cues, {"a": np.array([0]), "b": np.array([2]), "c": np.array([1])}, 3)
    assert (result[0, :4, :4] == (255, 0, 0)).all()


@pytest.mark.parametrize(
    ("paint", "words"),
    [
        (lambda pixels, *_: pixels[..., 0], r"'mine', <lambda>, returns uint8 of shape \(32, 32\)"),
        (lambda pixels, *_: pixels / 2, "returns float64"),
        (lambda *_: None, "returns a NoneType"),
        (lambda pixels, level, *_: [pixels, pixels][level], r"fails at level 2 \(IndexError"),
        (lambda pixels, *_: np.random.default_rng().permutation(pixels), "differently each time"),
        ("tnit", "Did you mean 'tint'"),
        ("nowhere:paint", "cannot be imported"),
    ],
)
def test_a_painter_that_goes_wrong_is_named(paint, words):
    with pytest.raises(InputError, match=words):
        check_repeatable(PHOTOS[:2], {"mine": PaintedCue(paint)}, 3)
