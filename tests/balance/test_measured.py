import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from wcst.balance import box_factors, image_factors
from wcst.errors import InputError


def test_a_red_rectangle_is_measured_as_drawn():
    images = np.zeros((2, 20, 40, 3), np.uint8)
    images[0, 5:10, 4:24, 0] = 255
    drawn, blank = image_factors(images).to_dict("records")
    grey = images[0, ..., 0] / 255 * 0.299
    assert drawn == pytest.approx(
        {"brightness": grey.mean(), "contrast": grey.std(), "red": 0.125, "green": 0, "blue": 0}
        | {"sharpness": ndimage.laplace(grey)[1:-1, 1:-1].std(), "area": 0.125}
        | {"foreground_width": 0.5, "foreground_height": 0.25, "foreground_x": 0.35, "foreground_y": 0.375}
    )
    assert blank["area"] == 0 and np.isnan(blank["foreground_x"])


def test_pictures_without_a_plain_background_have_no_foreground():
    images = np.random.default_rng(0).integers(0, 256, (3, 16, 16, 3), dtype=np.uint8)
    assert list(image_factors(images)) == ["brightness", "contrast", "red", "green", "blue", "sharpness"]


def test_moving_a_shape_leaves_its_tones_exactly_tied():
    images = np.full((300, 64, 64, 3), 200, np.uint8)
    for i, image in enumerate(images):
        image[5 + i % 40 : 12 + i % 40, 9:20] = (13, 77, 141)
    assert (image_factors(images).drop(columns="foreground_y").nunique() == 1).all()


def test_images_of_another_type_are_refused():
    with pytest.raises(InputError, match="uint8"):
        image_factors(np.zeros((1, 4, 4, 3)))


@pytest.mark.parametrize(
    "box",
    [
        {"XMin": 10, "YMin": 20, "XMax": 50, "YMax": 40},
        {"x0": 10, "y0": 20, "x1": 50, "y1": 40},
        {"bbox_x1": 10, "bbox_y1": 20, "bbox_x2": 50, "bbox_y2": 40},
        {"x": 10, "y": 20, "width": 40, "height": 20},
        {"x_center": 30, "y_center": 30, "w": 40, "h": 20},
    ],
)
def test_every_spelling_of_a_box_gives_the_same_factors(box):
    assert box_factors(pd.DataFrame([box])).iloc[0].tolist() == [800, 2, 30, 30]
    sized = pd.DataFrame([box | {"image_width": 100, "image_height": 50}])
    assert box_factors(sized).iloc[0].tolist() == [0.16, 2, 0.3, 0.6]


def test_a_box_without_area_is_missing_and_an_images_size_is_no_box():
    assert box_factors({"x": [1], "y": [1], "w": [5], "h": [0]}).isna().all(axis=None)
    assert box_factors({"width": [1], "height": [1]}).empty


def test_a_box_whose_header_was_cut_at_its_commas_is_found():
    table = pd.DataFrame(
        [[0, 0, 30, 20, 100, 100]], columns=["Box (x", "y", "w", "h)", "Image[Width", "Height]"]
    )
    assert box_factors(table)["box_area"].tolist() == [pytest.approx(0.06)]
