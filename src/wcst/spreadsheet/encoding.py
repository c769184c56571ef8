"""Which encoding a text file has."""

import codecs
import re
from pathlib import Path

from charset_normalizer import from_bytes

from wcst.errors import InputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_WINDOWS = ["cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "cp950"]


def find_encoding(content: bytes, path: Path, notes: list[str]) -> str:
    head = content[:4096]
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if encoding is None and head.rstrip(b"\0").count(0) > len(head) / 20:
        even, odd = head[::2].count(0), head[1::2].count(0)
        if min(even, odd) > max(even, odd) / 4:
            raise InputError(f"{path} is not a table of text. Give a CSV, TSV or Excel (.xlsx) file.")
        encoding = "utf-16-be" if even > odd else "utf-16-le"
    try:
        content.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        # Valid accents before the bad byte mean UTF-8 that was damaged, or joined to something else.
        if encoding or len(re.findall(rb"[\xc2-\xf4][\x80-\xbf]", content[: min(error.start, 10**7)])) > 2:
            row = content.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, row {row}: the text changes encoding. Save it as CSV UTF-8.") from None
        encoding = _code_page(content, path)
        notes.append(
            f"The file is not UTF-8 and was read as {encoding}. If names look wrong, save it as UTF-8."
        )
    return encoding or "utf-8"


def _code_page(content: bytes, path: Path) -> str:
    # Western text has its accents one or two at a time, and there statistics guess worse than this rule.
    runs = re.findall(rb"[\x80-\xff]+", content[:1_000_000])
    western = sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs)) / 3
    guesses = ["cp1252", "cp1250", "mac_roman"] if western else []
    guesses += [match.encoding for match in from_bytes(content, cp_isolation=_WINDOWS)] if not western else []
    for guess in guesses:
        try:
            content.decode(guess)
        except UnicodeDecodeError:
            continue
        return guess
    raise InputError(f"{path} is in an encoding that cannot be told. Save it as CSV UTF-8.")
