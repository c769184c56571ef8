"""Formats that name their own columns: JSON, JSON Lines, COCO annotations and Parquet. Rows count from 1."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.errors import InputError
from wcst.spreadsheet.grid import MAX_BYTES, check_size
from wcst.spreadsheet.values import clean

# Numbers are kept as they are written, as in a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_NOT_SPACE = re.compile(r"\S")
_BOX = ("bbox_x", "bbox_y", "bbox_width", "bbox_height")
_REPLACED = ("bbox", "category_id", "segmentation", "keypoints")


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".json", ".jsonl", ".ndjson") or bool(re.match(r'\s*\[?\s*\{\s*"', text))


def json_table(path: Path, text: str, notes: list[str]) -> pd.DataFrame:
    try:
        documents = list(_documents(text))
        records = _records(path, documents[0], notes) if len(documents) == 1 else documents
        for row, record in enumerate(records, start=1):
            if not isinstance(record, dict):
                raise InputError(
                    f"{path}, row {row} is no object. Give one with named values for each image."
                )
        rows = [dict(_flat(record)) for record in records]
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}. Mend it.") from None
    except RecursionError:
        raise InputError(
            f"{path} is nested too deeply to be a table. Give an object for each image."
        ) from None
    check_size(path, len(rows), len({name for row in rows for name in row}))
    return _numbered(path, pd.DataFrame(rows, dtype=object))


def _documents(text: str) -> Iterator[Any]:
    end = 0
    while start := _NOT_SPACE.search(text, end):
        document, end = _DECODER.raw_decode(text, start.start())
        yield document


def _records(path: Path, document: Any, notes: list[str]) -> list[Any]:
    """The rows of one document, in each of the shapes that tools give a table."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = list(document.values())
    tables = [
        key
        for key, value in document.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if {"images", "annotations"} <= document.keys():
        return _coco(path, document, notes)
    if len(tables) > 1:
        raise InputError(f"{path} holds several tables: {', '.join(tables[:9])}. Save the one to read alone.")
    if tables:
        return document[tables[0]]
    if all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1 or document.keys() == {"columns", "index", "data"}:
            raise InputError(
                f"{path}: its lists are no columns of one length. Give an object for each image."
            )
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    if not all(isinstance(value, dict) for value in values):
        by_picture = all("." in key for key in document)
        return [{"key": key, "value": value} for key, value in document.items()] if by_picture else [document]
    if all(key.isdigit() for value in values for key in value):  # Columns of numbered rows, as pandas saves.
        rows = dict.fromkeys(key for value in values for key in value)
        return [{name: column.get(row) for name, column in document.items()} for row in rows]
    return [{"key": key, **value} for key, value in document.items()]


def _coco(path: Path, document: dict[str, Any], notes: list[str]) -> list[dict[str, Any]]:
    """A row for each annotation, with its image's fields and its category's name."""
    row = 0
    try:
        images = {image["id"]: image for image in document["images"]}
        categories = {category["id"]: category for category in document.get("categories", ())}
        uses = Counter(category["name"] for category in categories.values())
        records = []
        for row, annotation in enumerate(document["annotations"], start=1):  # noqa: B007
            record = {key: value for key, value in annotation.items() if key not in _REPLACED}
            image = images[annotation["image_id"]]
            record |= {
                f"image_{key}" if key in (*record, "id") else key: value for key, value in image.items()
            }
            if "category_id" in annotation:
                category = categories[annotation["category_id"]]
                name = category["name"]
                record["category"] = f"{name} ({category['id']})" if uses[name] > 1 else name
                record |= {key: category[key] for key in category.keys() & {"supercategory"}}
            records.append(record | dict(zip(_BOX, annotation.get("bbox") or (), strict=False)))
    except (KeyError, TypeError, AttributeError) as error:
        where = f"annotation {row}" if row else "its images or categories"
        fault = (
            f"the key or id {error} is not there"
            if isinstance(error, KeyError)
            else "it is not in COCO's form"
        )
        raise InputError(
            f"{path}, {where}: {fault}. Check it against the lists of images and categories."
        ) from None
    if bare := len(images.keys() - {record["image_id"] for record in records}):
        notes.append(f"{bare:,} of the {len(images):,} images have no annotation, and so no row.")
    return records


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def parquet_table(path: Path, content: bytes, notes: list[str]) -> pd.DataFrame:
    import pyarrow as pa  # Slow to import, and most tables are CSV.
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(content))
        check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        if (
            sum(file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups))
            > 2 * MAX_BYTES
        ):
            raise InputError(f"{path} unpacks to over {2 * MAX_BYTES:,} bytes. Take a sample of its rows.")
        table = file.read()
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        names, columns = [], []
        for name, column in zip(table.column_names, table.columns, strict=True):
            if "binary" in str(column.type):
                notes.append(f"Column {name!r} holds bytes, and was left out. Images are read from files.")
            elif not name.startswith("__index_level_"):
                names.append(name)
                if pa.types.is_nested(column.type) or isinstance(column.type, pa.BaseExtensionType):
                    column = pa.array([cell if cell is None else _text(cell) for cell in column.to_pylist()])
                columns.append(column.cast(pa.large_string()).to_numpy(zero_copy_only=False))
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path} is damaged, or cannot be read as Parquet: {error}. Copy it again."
        ) from None
    return _numbered(path, pd.DataFrame(dict(enumerate(columns)), dtype=object).set_axis(names, axis=1))


def _numbered(path: Path, cells: pd.DataFrame) -> pd.DataFrame:
    if cells.empty:
        raise InputError(f"{path} is empty. It needs a row of named values for each image.")
    return clean(cells.where(cells.notna(), "")).set_axis(cells.index + 1)
