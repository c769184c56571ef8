"""A large file takes a quicker way, and must give what the general reader gives."""

import numpy as np
import pandas as pd
import pytest

from wcst.errors import InputError
from wcst.spreadsheet import plain, read_table, values

ROWS = 400
_RANDOM = np.random.default_rng(0)
TEXT = pd.DataFrame(
    {
        "id": np.arange(ROWS) * 7,
        "score": _RANDOM.normal(size=ROWS) * 10.0 ** _RANDOM.integers(-9, 3, ROWS),
        "name": [f"pet {row}.jpg" for row in range(ROWS)],
        "kind": _RANDOM.choice(["cat", "dog, large", "NA"], ROWS),
        "day": pd.date_range("2024-01-01", periods=ROWS),
    }
).to_csv(index=False, lineterminator="\n")
LATE_ROWS = [
    "1,0.5,a.jpg,cat,2024-01-01",
    "007,0.5,a.jpg,cat,2024-01-01",
    "1.5,NA, a.jpg ,chat noir\u00a0,",
    ",,,,",
    "",
    "id,score,name,kind,day",
    "1,oops,cafe\u0301,#N/A,2024-01-01",
    '1,0.5,"two\nlines",cat,2024-01-01',
    '1,0.5, "quoted, late",cat,2024-01-01',
    '1,0.5,"open,cat,2024-01-01',
    "1,0.5,short",
    "1,0.5,a.jpg,cat,2024-01-01,long",
    "1,inf,a\0.jpg,cat,2024-01-01",
    "Total,12.5,,,",
]


def outcome(path):
    try:
        table = read_table(path)
    except InputError as error:
        return str(error)
    return table.to_json(double_precision=15, date_format="iso"), table.dtypes.tolist(), table.attrs["notes"]


@pytest.mark.parametrize("late", LATE_ROWS)
@pytest.mark.parametrize("after", ["", "2,0.25,b.jpg,cat,2024-01-02\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_odd_row_far_down_is_read_as_in_a_small_file(tmp_path, monkeypatch, late, after, newline):
    (path := tmp_path / "t.csv").write_text(f"\ufeff{TEXT}{late}\n{after}", encoding="utf-8", newline=newline)
    expected = outcome(path)
    monkeypatch.setattr(plain, "LARGE", 3000)
    monkeypatch.setattr(values, "_HEAD", 120)
    assert outcome(path) == expected


def test_a_regular_file_takes_the_quick_way_and_another_encoding_does_not(tmp_path):
    (path := tmp_path / "t.csv").write_text(TEXT)
    assert plain.plain_grid(path, plain.head_of(path), ",").shape == (ROWS + 1, 5)
    path.write_bytes(f"{TEXT}1,0.5,café,cat,2024-01-01\n".encode("cp1252"))
    assert plain.plain_grid(path, TEXT, ",") is None
