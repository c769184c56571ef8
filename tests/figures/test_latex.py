import re
import shutil
import subprocess

import pandas as pd
import pytest
from planted_tables import Planted

from wcst.figures.tables import latex

AWKWARD = ["50% & more", "a^b <c> |d| ~e", r"back\slash {x} #1 $5$ a_b", "[first]", "*star", "a--b", "σ ≥ 2"]
AWKWARD += ['5" café', "Straße 30° µm", "€ × ½"]
SUMMARISED = (
    "basin",
    "complexity",
    "counterexamples",
    "curvature",
    "decodability",
    "leak",
    "pairing",
    "path",
)


def test_a_row_keeps_its_first_sign_and_its_dashes_and_numbers_are_set_as_numbers():
    table = pd.DataFrame({"cue": ["*a", "[b--c", "σ"], "rank_correlation": [-0.5, 1.5e-7, 2e21]})
    start, _, heading, _, *rows, _, _ = latex(table).splitlines()
    assert start == r"\begin{tabular}{lr}"
    assert heading == r"cue & \shortstack[r]{\strut rank\\\strut correlation} \\"
    assert rows == [
        r"{*}a & $-$0.500 \\",
        r"{[}b-{\kern0pt}-c & 1.5$\cdot10^{-7}$ \\",
        r"\ensuremath{\sigma} & 2$\cdot10^{21}$ \\",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_compile_as_the_docs_say_and_fit_a_page_across(tmp_path):
    planted = Planted()
    tables = {name: getattr(planted, name)()["summary"].assign(failed_control="") for name in SUMMARISED}
    tables["awkward"] = pd.DataFrame({"cue_%": AWKWARD, "value": -1e-9, "why": "a long reason " * 9})
    body = ""
    for name, table in tables.items():
        (tmp_path / f"{name}.tex").write_text(latex(table), encoding="utf-8")
        body += rf"\setbox0\hbox{{\input{{{name}}}}}\typeout{{WIDTH \the\wd0}}\noindent\box0\newpage"
    body += r"{\let\tabular\longtable \let\endtabular\endlongtable \input{basin}}"
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}"
        rf"\scriptsize\setlength{{\tabcolsep}}{{2pt}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    inches = [float(points) / 72.27 for points in re.findall(r"WIDTH ([\d.]+)pt", done.stdout)]
    assert len(inches) == len(tables) and max(inches) < 7
