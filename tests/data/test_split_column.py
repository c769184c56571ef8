import pandas as pd
import pytest

from wcst.data.split_column import held_out, read_split_column
from wcst.errors import InputError


def read(name, *cells):
    return read_split_column(pd.Series(cells, range(2, 2 + len(cells)), name=name), "t.csv")


@pytest.mark.parametrize(
    "cells",
    [
        ("train", "val", "test"),
        ("Training ", "VALID", "held-out"),
        ("0", "1", "2"),
        (0, 1, 2),
        (0.0, 1.0, 2.0),
    ],
)
@pytest.mark.parametrize("name", ["split", "train_val_test"])
def test_words_and_numbers_name_the_parts_and_an_empty_cell_names_none(name, cells):
    assert read(name, *cells, None).fillna("none").tolist() == ["train", "validation", "test", "none"]


@pytest.mark.parametrize(
    ("name", "cells", "meant"),
    [
        ("is_training_image", (1, 0), ["train", "test"]),
        ("is_valid", (True, False), ["validation", "train"]),
        ("Test", ("yes", "no"), ["test", "train"]),
        ("split", (1, 0), ["validation", "train"]),
    ],
)
def test_a_flag_means_what_its_column_is_called(name, cells, meant):
    assert read(name, *cells).tolist() == meant


def test_validation_rows_are_held_out_only_where_no_row_is_for_testing():
    assert held_out(read("split", 0, 1, 2, None)).tolist() == [False, False, True, False]
    assert held_out(read("split", 0, 1, None)).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("fold", (0, 1, 3), "row 4, column 'fold': '3' is no part"),
        ("split", (0, -1), "'-1' is no part"),
        ("train_test_split", (0, 1), "could mark the training rows or the others"),
        ("split", (None,), "is empty"),
    ],
)
def test_what_names_no_part_is_refused(name, cells, message):
    with pytest.raises(InputError, match=message):
        read(name, *cells)
