import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wcst.errors import InputError
from wcst.spreadsheet import find_column, read_table, read_written

CLEAN = """file,label,weight,taken
a.png,café,1.5,2024-01-31
b.png,dog,1234.25,2024-02-01
c.png,dog,,2024-02-13
"""
MEANT = {
    "file": ["a.png", "b.png", "c.png"],
    "label": ["café", "dog", "dog"],
    "weight": [1.5, 1234.25, None],
    "taken": [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1), pd.Timestamp(2024, 2, 13)],
}
GERMAN = CLEAN.replace(",", ";").replace("1.5", "1,5").replace("1234.25", "1.234,25")


def dated(*dates):
    return (
        CLEAN.replace("2024-01-31", dates[0]).replace("2024-02-01", dates[1]).replace("2024-02-13", dates[2])
    )


def plain(table):
    return {name: [None if pd.isna(cell) else cell for cell in column] for name, column in table.items()}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(tmp_path / "t.csv", **options)

    return read


SAVED = {
    "clean": CLEAN,
    "german": GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Pets, 2024\n\n" + CLEAN,
    "padded title": "Pets;;;\nExported;today;;\n;;;\n" + GERMAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\r\n,,,\r\n\r\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "repeated header": CLEAN.replace("c.png", "file,label,weight,taken\nc.png"),
    "footer": CLEAN + "Total,,1235.75,\n\nChecked in May\n",
    "units": CLEAN.replace("taken\n", "taken\n,,kg,\n"),
    "pasted": f"```csv\n{CLEAN}```\n",
    "stray nul": CLEAN.replace("dog", "d\0og", 1),
    "full width": CLEAN.replace("1.5", "１．５"),
    "missing marker": CLEAN.replace(",,", ",N/A,"),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"'),
    "day first": dated("31/01/2024", "1/2/2024", "13/02/2024"),
    "month first": dated("1/31/24", "2/1/24", "2/13/24 12:00 AM"),
    "named months": dated("31 Jan 2024", '"February 1, 2024"', "13-Feb-24"),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    assert plain(read(SAVED[way])) == MEANT


def test_cyrillic_from_windows_is_recognised(read):
    table = read("файл;животное\nпервый;большая собака\nвторой;маленькая кошка\n".encode("cp1251"))
    assert table["животное"].tolist() == ["большая собака", "маленькая кошка"]


@pytest.mark.parametrize(
    "word", ["côlor", "Zoë", "niño", "Øst", "città", "Größe", "£5", "5€", "°C", "it’s", "São"]
)
def test_western_text_from_windows_is_recognised_by_a_single_accent(read, word):
    assert read(f"a;b\n{word};1\ndog;2\n".encode("cp1252")).a.iloc[0] == word


def test_the_index_is_the_row_in_the_file(read):
    assert read('Title\n\na,b\n1,"x\ny"\n\n2,z\n').index.tolist() == [4, 7]


def test_codes_and_words_stay_as_written(read):
    content = "code,name,land,id\n001,1e5,NA,9007199254740993\n002,2.50,DE,\n"
    assert plain(read(content, text=[" NAME"])) == {
        "code": ["001", "002"],
        "name": ["1e5", "2.50"],
        "land": ["NA", "DE"],
        "id": [9007199254740993, None],
    }
    assert plain(read(content, text=True))["id"] == ["9007199254740993", None]


def test_a_detected_encoding_is_told_and_can_be_overruled(read):
    content = "a;b\npes;kočka\n".encode("cp1250")
    assert "--encoding" in read(content).attrs["notes"][0]
    assert read(content, encoding="cp1252").b.tolist() == ["koèka"]
    assert read(content, encoding="cp1250").b.tolist() == ["kočka"]
    for wrong in ("utf-8", "klingon", "base64"):
        with pytest.raises(InputError, match=f"no {wrong} text"):
            read(content, encoding=wrong)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file_is_read(read, encoding):
    assert read(("a,b\n" + "dog,1\n" * 50_000 + "café,2\n").encode(encoding)).a.iloc[-1] == "café"


@pytest.mark.parametrize("first", ["unknown,unknown,unknown", "none,kg,cm"])
def test_a_whole_first_row_of_words_is_data(read, first):
    assert len(read(f"a,b,c\n{first}\n" + "".join(f"{i},{i},{i}\n" for i in range(9)))) == 10


def test_few_values_that_are_spelled_apart_stay_apart(read):
    table = read("price,version,count\n$5,1.1,1\n5€,1.10,1.0\n5,2,2\n")
    assert plain(table) == {"price": ["$5", "5€", "5"], "version": ["1.1", "1.10", "2"], "count": [1, 1, 2]}


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        ("1;2;NA", [1, 2, None]),
        ("0,5;1;2,25", [0.5, 1, 2.25]),
        ("1;1.0;2", ["1", "1.0", "2"]),
        ("None;1;?", ["None", "1", "?"]),
        ("10%;20%;n/a", ["10%", "20%", None]),
        ("1e3;+1;1.50", ["1e3", "+1", "1.50"]),
        ("2024-01-31;2024-02-01", ["2024-01-31", "2024-02-01"]),
    ],
)
def test_categories_are_numbers_only_where_they_print_as_written(tmp_path, cells, meant):
    (tmp_path / "t.csv").write_text("a;b\n" + "".join(f"{cell};x\n" for cell in cells.split(";")))
    assert plain(read_written(tmp_path / "t.csv").parse(categories=["a"]))["a"] == meant


def test_only_a_column_that_is_needed_can_be_refused(tmp_path):
    mask = "1 " * 100_000 + "1"
    (tmp_path / "t.csv").write_text(f'a,taken,size,note,note,mask\n1,01/02/2024,"1,234",x,y,{mask}\n')
    written = read_written(tmp_path / "t.csv")
    assert written.parse().iloc[0].tolist() == [1, "01/02/2024", "1,234", "x", "y", mask]
    assert "day or the month" in written.notes[0] and "thousands" in written.notes[1]
    with pytest.raises(InputError, match="day or the month"):
        written.parse(measures=["taken"])
    with pytest.raises(InputError, match=r"note \(column 4\)"):
        written.column("note")


def test_a_column_without_a_name_does_not_hide_the_header(read):
    assert list(read(",a,,b\n0,x,p,u\n1,x,q,v\n")) == ["column 1", "a", "column 3", "b"]


def test_another_column_settles_what_a_separator_means(read):
    assert read("a;b\n1.234;0,5\n").a.tolist() == [1234]
    assert read("a;b\n1.234;0.5\n").a.tolist() == [1.234]


def test_an_accountants_negatives_are_numbers_and_an_open_range_is_not(read):
    assert plain(read("a,b\n(1.5),60-\n2.5-,20\n")) == {"a": [-1.5, -2.5], "b": ["60-", "20"]}


def test_a_slip_among_numbers_is_pointed_out(read):
    table = read("a,b\n" + "".join(f"{i}.5,x\n" for i in range(9)) + "1O.5,x\n")
    assert "'1O.5' in row 11" in table.attrs["notes"][0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nx,01/02/2024\n", "row 2, column 'b'.*day or the month"),
        ('a,b\nx,"1,234"\n', "decimals or grouped thousands"),
        ("a,b\nx,1\ny,1,5\nz,2\n", "row 3 has 3 cells"),
        ('a,b\nx,"one\ny,"two"\nz,3\n', "row 2: a quotation mark"),
        ('a,b\nx,"one', "row 2: a quotation mark"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("1,2\n3,4\n", "Add a header"),
        ("1.png,cat\n2.png,dog\n", "Add a header"),
        ("a,b\n" + "x,1\n" * 600 + "x,1,5\n", "line 602"),
        ("a,b\n", "no rows"),
        ("\n", "is empty"),
        (b"\xd0\xcf\x11\xe0", "old"),
        (b"PK\x03\x04", "damaged"),
        pytest.param(
            ",".join(f"c{i}" for i in range(2001)) + "\n1" + ",1" * 2000, "2,000 columns", id="wide"
        ),
        pytest.param(b"a\n" * 5_000_002, "5,000,000 rows", id="long"),
    ],
)
def test_what_is_ambiguous_or_broken_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_workbook_reads_like_its_csv_and_two_tables_need_a_choice(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    book.active.append(["Read me"])
    page = book.create_sheet("Pets")
    for row in [["Pets"], [], list(MEANT), *zip(*MEANT.values(), strict=True)]:
        page.append([cell.date() if isinstance(cell, datetime.datetime) else cell for cell in row])
    book.save(path)
    assert plain(read_table(path)) == MEANT
    book.copy_worksheet(page)
    book.save(path)
    assert read_table(path, sheet="pets").index.tolist() == [4, 5, 6]
    with pytest.raises(InputError, match="several sheets"):
        read_table(path)


def test_a_column_is_found_whatever_its_case_and_a_near_one_is_suggested():
    table = pd.DataFrame(columns=["Hair Colour", "AGE"])
    assert find_column(table, " hair  colour", "t.csv") == "Hair Colour"
    with pytest.raises(InputError, match=r"t\.csv has no column 'ages'. Did you mean 'AGE'"):
        find_column(table, "ages", "t.csv")


WORDS = st.text("xé$<=/\"';, \n", min_size=1, max_size=6).map(lambda text: f"w{text}w")


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(st.tuples(WORDS, st.integers(-999, 999), st.floats(0, 0.9)), min_size=1), st.sampled_from(",;\t")
)
def test_what_pandas_writes_is_read_back(tmp_path_factory, rows, separator):
    path, table = tmp_path_factory.mktemp("t") / "t.csv", pd.DataFrame(rows, columns=["a", "b", "c"])
    table.to_csv(path, sep=separator, decimal="," if separator == ";" else ".", index=False)
    assert plain(read_table(path)) == plain(table)
