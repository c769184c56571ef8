import pandas as pd
import pytest

from wcst.data.image_table import find_image_column, locate_images
from wcst.errors import InputError

FILES = ["1.png", "2.png", "2.jpg", "cats/café.JPG", "cats/same.png", "dogs/same.png", "dogs/7.png"]


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        (tmp_path / "train" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "train" / name).touch()
    return tmp_path / "train"


@pytest.mark.parametrize(
    "name",
    [
        "cats/café.JPG",
        ".\\cats\\café.JPG",
        "CATS/cafe\u0301.jpg",
        "train/cats/café.JPG",
        "C:\\Users\\me\\pictures\\cats\\café.JPG",
        "/somewhere/else/cats/café.JPG",
        "cats/café",
        "café.JPG",
    ],
)
def test_every_way_of_writing_a_path_finds_the_file(folder, name):
    assert locate_images([name], folder) == [folder / "cats/café.JPG"]


@pytest.mark.parametrize("name", [None, "", "no.png", "same.png", "2", "cats/7.png", "cats/1.png", "1.jpg"])
def test_a_missing_or_ambiguous_name_finds_nothing(folder, name):
    assert locate_images([name], folder) == [None]


def test_a_file_of_a_sister_folder_is_not_mistaken_for_one_here(folder):
    assert locate_images(["train/1.png", "test/2.png"], folder) == [folder / "1.png", None]
    assert locate_images(["a/1.png", "b/1.png", "b/2.png"], folder) == [None] * 3


def test_a_link_that_leads_back_up_is_not_followed(folder):
    (folder / "cats" / "up").symlink_to(folder)
    assert locate_images([7], folder) == [folder / "dogs/7.png"]


def test_the_column_of_file_names_is_preferred_to_numbers_that_happen_to_match(folder):
    table = pd.DataFrame({"age": [7, 1], "photo": ["1.png", "2.png"]})
    assert find_image_column(table, folder, "t.csv") == "photo"
    assert find_image_column(table[["age"]], folder, "t.csv") == "age"


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"image": ["1.png"], "mask": ["2.png"]}, "both 'image' and 'mask'"), ({"a": ["x"]}, "No column of")],
)
def test_no_column_or_two_is_refused(folder, columns, message):
    with pytest.raises(InputError, match=message):
        find_image_column(pd.DataFrame(columns), folder, "t.csv")
