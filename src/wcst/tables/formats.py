"""A summary as CSV, Markdown and LaTeX. Users' text stays text in each."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.csvfile import write_csv
from wcst.files import atomic

_LATEX = {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",
    "±": r"$\pm$",
}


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


def _cells(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    text = for_reading(table)
    return [[escape(cell) for cell in row] for row in (text.columns, *text.to_numpy())]


def markdown(table: pd.DataFrame) -> str:
    header, *rows = _cells(table, lambda cell: re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", cell))
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def latex(table: pd.DataFrame) -> str:
    """A tabular that needs booktabs."""
    cells = _cells(table, lambda cell: cell.translate(str.maketrans(_LATEX)))
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    start = rf"\begin{{tabular}}{{{'l' * len(cells[0])}}}"
    return "\n".join([start, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def write_formats(table: pd.DataFrame, paths: Mapping[str, Path]) -> None:
    write_csv(paths["table"], table)
    for role, text in (("markdown", markdown(table)), ("latex", latex(table))):
        with atomic(paths[role]) as temporary:
            temporary.write_text(text, encoding="utf-8")
