"""A summary as CSV, Markdown and LaTeX. Users' text stays text in each."""

import math
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
    get_builtin_uni2latex_dict,
)
from tabulate import tabulate

from wcst.csvfile import write_csv
from wcst.files import atomic

_SPELLED_OTHERWISE = {
    "|": r"\textbar",
    '"': r"\texttt{\char34}",
    "−": "$-$",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "*": "{*}",
}
# TeX's own signs, Greek and mathematics. Other letters stay as they are, for the engines that can set them.
_ESCAPED = {*range(0x80), ord("±"), *range(0x391, 0x3CA), *range(0x2200, 0x2300)}
_SPELLINGS = {sign: code for sign, code in get_builtin_uni2latex_dict().items() if sign in _ESCAPED}
_SPELLINGS |= {ord(sign): code for sign, code in _SPELLED_OTHERWISE.items()}
_LATEX = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, _SPELLINGS)], unknown_char_warning=False
)
_LIGATURE = re.compile(r"(?<=([-`',]))(?=\1)|(?<=[!?])(?=`)")
_LONGEST_LINE = 30  # Letters. A column with a longer cell is set as a paragraph.


def shown(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        if math.isinf(value):
            return "off the scale"
        return f"{value:.3f}" if 0.01 <= abs(value) < 10 or value == 0 else f"{float(f'{value:.3g}'):g}"
    return " ".join(str(value).split())


def for_reading(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell as text, with each `x_sd` column folded into `x` as mean ± σ."""
    text = table.astype(object).map(shown)
    for name in table.columns:
        if f"{name}_sd" in table:
            deviations = table[f"{name}_sd"].map(lambda sd: "" if pd.isna(sd) else f" ± {sd:.3f}")
            text[name] += deviations
            del text[f"{name}_sd"]
    return text.rename(columns=lambda name: name.replace("_", " "))


def markdown(table: pd.DataFrame) -> str:
    text = for_reading(table)
    cells = (text.columns, *text.to_numpy())
    header, *rows = ([re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", cell) for cell in row] for row in cells)
    return tabulate(rows, header, tablefmt="github", disable_numparse=True) + "\n"


def latex(table: pd.DataFrame) -> str:
    """A tabular that needs booktabs.

    To fit a page's width, headings and long cells take several lines, and empty columns are left out.
    """
    text = for_reading(table)
    if len(text):
        text = text.loc[:, text.ne("").any()]
    aligned = ""
    header = []
    numeric = {name.replace("_", " ") for name in table.select_dtypes("number").dropna(axis=1, how="all")}
    for name, cells in text.items():
        longest = max(map(len, cells), default=0)
        side = "r" if name in numeric else "l"
        aligned += "p{13em}" if longest > _LONGEST_LINE else side
        lines = textwrap.wrap(name, max(min(longest, _LONGEST_LINE), 7), break_long_words=False)
        stacked = r"\\".join(rf"\strut {_latex_text(line)}" for line in lines)
        header.append(rf"\shortstack[{side}]{{{stacked}}}" if len(lines) > 1 else _latex_text(name))
        text[name] = cells.map(_latex_number if name in numeric else _latex_text)
    return text.set_axis(header, axis=1).to_latex(index=False, column_format=aligned, escape=False)


def _latex_text(text: str) -> str:
    """Escaped, and with signs such as `--` kept apart, which TeX would join into one."""
    return r"{\kern0pt}".join(map(_LATEX.unicode_to_latex, _LIGATURE.split(text)[::2]))


def _latex_number(text: str) -> str:
    power = re.sub(r"e\+?(-?)0*(\d+)", r"$\\cdot10^{\1\2}$", _latex_text(text))
    return re.sub("^-", "$-$", power)


def write_formats(
    table: pd.DataFrame, paths: Mapping[str, Path], for_a_reader: pd.DataFrame | None = None
) -> None:
    write_csv(paths["table"], table)
    read = table if for_a_reader is None else for_a_reader
    for role, text in (("markdown", markdown(read)), ("latex", latex(read))):
        with atomic(paths[role]) as temporary:
            temporary.write_text(text, encoding="utf-8")
