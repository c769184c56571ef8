"""A summary as CSV, Markdown and LaTeX. Users' text stays text in each."""

import math
import re
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from wcst.csvfile import write_csv
from wcst.files import atomic

# pdfLaTeX stops at these unless they are mathematics.
_SIGNS = "±≤≥≠≈∞αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_SIGN_NAMES = (
    "pm leq geq neq approx infty alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi "
    "pi rho sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_LATEX = {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "*": "{*}",
    **{sign: rf"$\{name}$" for sign, name in zip(_SIGNS, _SIGN_NAMES.split(), strict=True)},
    "−": "$-$",
}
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
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def latex(table: pd.DataFrame) -> str:
    """A tabular that needs booktabs. Headings and long cells take several lines, to fit a page's width."""
    text, aligned, header = for_reading(table), "", []
    numeric = {name.replace("_", " ") for name in table.select_dtypes("number").dropna(axis=1, how="all")}
    for name, cells in text.items():
        longest, side = max(map(len, cells), default=0), "r" if name in numeric else "l"
        aligned += "p{13em}" if longest > _LONGEST_LINE else side
        lines = textwrap.wrap(name, max(min(longest, _LONGEST_LINE), 7), break_long_words=False)
        stacked = r"\\".join(rf"\strut {_latex_text(line)}" for line in lines)
        header.append(rf"\shortstack[{side}]{{{stacked}}}" if len(lines) > 1 else _latex_text(name))
        text[name] = cells.map(_latex_number if name in numeric else _latex_text)
    heading, *rows = (" & ".join(row) + r" \\" for row in (header, *text.to_numpy()))
    start = rf"\begin{{tabular}}{{{aligned}}}"
    return "\n".join([start, r"\toprule", heading, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""])


def _latex_text(text: str) -> str:
    return r"{\kern0pt}".join(part.translate(str.maketrans(_LATEX)) for part in _LIGATURE.split(text)[::2])


def _latex_number(text: str) -> str:
    power = re.sub(r"e\+?(-?)0*(\d+)", r"$\\cdot10^{\1\2}$", _latex_text(text))
    return re.sub("^-", "$-$", power)


def write_formats(table: pd.DataFrame, paths: Mapping[str, Path]) -> None:
    write_csv(paths["table"], table)
    for role, text in (("markdown", markdown(table)), ("latex", latex(table))):
        with atomic(paths[role]) as temporary:
            temporary.write_text(text, encoding="utf-8")
