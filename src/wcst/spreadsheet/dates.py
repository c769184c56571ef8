"""Dates as they are typed."""

import re
from collections.abc import Sequence

import pandas as pd

_TIME = r"(?:,?[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[AP]M|Z|UTC|[-+]\d\d:?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = re.compile(rf"(\d{{4}})([-/.:])(\d\d?)\2(\d\d?)({_TIME})", re.IGNORECASE)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{{4}}|\d\d)({_TIME})", re.IGNORECASE)
_NAMED = re.compile(
    rf"(?:[a-z]+day, )?(?:\d\d?\.?[ -]{_MONTH}[ -]|{_MONTH} \d\d?,? )(?:\d{{4}}|\d\d){_TIME}", re.IGNORECASE
)
_VERSION = re.compile(r"(\d\.\d\d?|\d\d\.\d)\.\d\d")


def is_date(cell: str) -> bool:
    shapes = (_YEAR_FIRST, _YEAR_LAST, _NAMED)
    return any(shape.fullmatch(cell) for shape in shapes) and not _VERSION.fullmatch(cell)


def date_readings(cells: Sequence[str]) -> list[pd.DatetimeIndex]:
    """Each different way in which all the cells are dates: none, one, or two where 01/02 could be either."""
    if not all(map(is_date, cells)):
        return []
    readings: list[pd.DatetimeIndex] = []
    for day_first in (True, False):
        texts = [_year_first(cell, day_first) for cell in cells]
        reading = _iso(texts)
        if reading.hasnans:
            reading = _iso([_loosely(text) for text in texts])
        if not reading.hasnans and not any(reading.equals(other) for other in readings):
            readings.append(reading)
        if not any(map(_YEAR_LAST.fullmatch, cells)):
            break
    return readings


def _iso(texts: list[str]) -> pd.DatetimeIndex:
    return pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce").tz_localize(None)


def _year_first(cell: str, day_first: bool) -> str:
    if match := _YEAR_FIRST.fullmatch(cell):
        year, _, month, day, time = match.groups()
    elif match := _YEAR_LAST.fullmatch(cell):
        day, mark, month, year, time = match.groups()
        if not day_first and mark != ".":  # Nobody who writes dots puts the month first.
            day, month = month, day
        if len(year) == 2:
            year = ("20" if year < "69" else "19") + year
    else:
        return cell
    return f"{year}-{month:0>2}-{day:0>2}{time.lstrip(',')}" if int(month) <= 12 else ""


def _loosely(text: str) -> str:
    """Months by name and twelve-hour clocks, which the quick parser does not know."""
    try:
        return pd.Timestamp(text).isoformat() if text else ""
    except ValueError:
        return ""
