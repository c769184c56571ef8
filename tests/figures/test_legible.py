import dataclasses
import subprocess
import sys
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from legibility import faults, printed
from matplotlib import pyplot
from planted_tables import FIGURES, PAPERS_CUES, Planted

from wcst.figures.sheet import Sheet

REPOSITORY = Path(__file__).parents[2]
AWKWARD = ["_hospital_of_first_admission", "$5 mark $ in the corner", "camera maker and the model's name"]
OWN = {"cues": {"my $photos$": AWKWARD}, "architectures": ("ffnet", "my_models.backbones:wide_resnet")}

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")


@pytest.mark.parametrize("width", [3.3, 7.0])
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_collides_is_cut_or_is_tiny_and_the_figure_fits_a_page(name, width):
    cues = PAPERS_CUES if width < 7 else {"dsprites": PAPERS_CUES["dsprites"]}
    figure = Planted(cues, points=3).draw(name, width=width)
    assert faults(figure) == [] and figure.get_figwidth() == width
    assert figure.get_figheight() < 10


@pytest.mark.parametrize("name", ["preference", "path", "balance_factors", "samples", "pulls"])
def test_long_names_fit_a_column(name):
    assert faults(Planted(**OWN, points=3).draw(name, width=3.3)) == []


def test_crowded_numbers_are_thinned_out():
    planted = Planted({"dots": ["easy", "hard"]}, seeds=1)
    figure = planted.draw("counterexamples", planted.counterexamples(np.arange(11) / 20), width=2.5)
    assert faults(figure) == [] and 3 <= len(figure.axes[0].get_xticks()) < 11


def test_the_check_of_legibility_sees_each_fault():
    figure = matplotlib.figure.Figure((3, 3))
    figure.add_axes((0.5, 0.5, 0.1, 0.4)).set_axis_off()
    for x, y, text, size in (
        (0.1, 0.1, "one", 8),
        (0.12, 0.1, "two", 8),
        (0.95, 0.3, "edge", 8),
        (0.52, 0.6, "i", 5),
    ):
        figure.text(x, y, text, size=size)
    assert faults(figure) == [
        *("tiny: 'i'", "cut: 'edge'", "'one' meets 'two'", "'i' lies on a panel", "collapsed: the panel ''")
    ]


@pytest.mark.parametrize(("width", "font_size", "rows"), [(7, 8, 1), (3.3, 8, 2), (2, 8, 4), (7, 16, 2)])
def test_panels_move_to_the_next_row_rather_than_shrink(width, font_size, rows):
    style = dataclasses.replace(Planted().style(width), font_size=font_size)
    with style.applied():
        sheet = Sheet(style)
        axes = sheet.panels([1] * 4, 0.8, sharey=True)
        figure = sheet.finished()
    assert len({round(ax.bbox.y0) for ax in axes}) == rows and faults(figure) == []
    for ax in axes:
        across, up = ax.bbox.size / figure.dpi / (font_size / 8)
        assert across >= 1 and 0.799 < up < 1.1


def test_users_names_stay_text_in_titles_and_legends(monkeypatch):
    monkeypatch.setattr("wcst.figures.fonts._installed_fonts", list)
    names = ["_site", "$a_b$", "猫"]
    planted = Planted({"$my_data$": names}, ("_net$1$",), points=3)
    figure = planted.draw("learning_curves", width=3.3)
    with warnings.catch_warnings(action="ignore"):
        shown = printed(figure)
        assert faults(figure) == []
    assert {*names, "$my_data$", "_net$1$"} <= {text.get_text() for text in shown}
    assert not any(text.get_parse_math() for text in shown if "$" in text.get_text())
    note = " ".join(figure.get_supxlabel().split())
    assert note.startswith("Unlike the paper") and note.count("Noto Sans CJK") == 1


def test_a_figure_is_the_same_bytes_each_time_and_leaves_no_state_behind(tmp_path):
    files = []
    for seed in (1, 2):
        np.random.seed(seed)
        settings, planted = dict(matplotlib.rcParams.copy()), Planted({"dots": ["easy", "hard"]}, ("vit",))
        paths = [tmp_path / f"{seed}.png", tmp_path / f"{seed}.pdf"]
        figure = planted.draw("preference")
        with planted.style().applied():
            planted.style().save(figure, paths, "key")
        files.append([path.read_bytes() for path in paths])
        assert np.random.random() == np.random.RandomState(seed).random()
        assert dict(matplotlib.rcParams.copy()) == settings and not pyplot.get_fignums()
    assert files[0] == files[1]


def test_planning_loads_no_seaborn(tmp_path):
    pytest.importorskip("snakemake")
    study = ["-s", REPOSITORY / "Snakefile", "--configfile", REPOSITORY / "studies/smoke.yaml"]
    command = [sys.executable, "-X", "importtime", "-m", "snakemake", "-n", *study]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "draw_preference" in done.stdout and " wcst.results.settings.departures" in done.stderr
    assert " seaborn" not in done.stderr


def test_a_long_name_breaks_between_its_parts_and_loses_no_letter():
    style = Planted().style(3.3)
    with style.applied():
        sheet = Sheet(style)
        left, right = sheet.panels([1, 1], 1)
        left.set_title("my_models.nets:convolutional_resnet 0.25")
        right.set_title(word := "Donaudampfschifffahrtsgesellschaft mbH")
        assert faults(sheet.finished()) == []
    assert left.get_title() == "my_models.nets:\nconvolutional_resnet\n0.25"
    assert right.get_title().replace("\n", "") == word
