import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from wcst.tables import (
    basin,
    complexity,
    counterexamples,
    curvature,
    decodability,
    leak,
    pairing,
    path,
    surface,
)
from wcst.tables.formats import latex, markdown
from wcst.tables.statistics import rank_correlation

ABOUT = {"dataset": "d", "cue_set": "all", "architecture": "net", "repeat": 0, "seed": 0, "converged": True}


def sweep(along, places, first, **more):
    """Cue `a` has the accuracies `first`, and cue `b` the rest."""
    rows = [
        {along: place, "measure": measure, "accuracy": value}
        for place, a in zip(places, first, strict=True)
        for measure, value in (("diagonal", 1.0), ("a", a), ("b", 1 - a))
    ]
    return pd.DataFrame(rows).assign(**ABOUT | more)


@pytest.mark.parametrize(
    ("accuracies", "size", "more_than"),
    [
        ([0.9, 0.8, 0.7, 0.6], 30, True),
        ([0.9, 0.8, 0.2, 0.1], 20, False),
        ([0.9, 0.2, 0.9, 0.1], 10, False),
        ([0.9, 0.5, 0.9, 0.9], 10, False),
        ([0.9, 0.9, 0.9, math.nan], 30, False),
        ([0.1, 0.9, 0.9, 0.9], 0, False),
    ],
)
def test_a_basin_ends_where_its_cue_first_stops_being_top(accuracies, size, more_than):
    shards = sweep("radius", [0, 10, 20, 30], accuracies, cue="a").iloc[::-1]
    assert basin.summarize(shards).loc[0, ["size", "more_than"]].tolist() == [size, more_than]


@pytest.mark.parametrize(
    ("accuracies", "expected"),
    [
        ([1, 1, 1, 1, 1], [0, math.nan, math.nan, 1]),
        ([1, 1, 0.8, 0.4, 0], [1, 0.6875, 0.25 + 0.75 * 0.3125, 0.25 + 0.75 * 0.3125]),
        ([1, 0, 1, 1, 0], [3, 0.125, 1 / 32, 1 / 32 + 3 / 32 + 5 / 16 + 7 / 32]),
        ([1, 0.5, 1, 0.5, 0], [1, 0.75, 0.625, 0.5625]),
    ],
)
def test_shifts_are_counted_and_placed(accuracies, expected):
    table = sweep("t", np.linspace(0, 1, 5), accuracies, preferred="a", averted="b", loss=0.1, line_loss=2.0)
    found = path.summarize(table.assign(arc=table["t"] ** 2)).iloc[0]
    assert found[["shifts", "shift_t", "shift_arc", "preferred_share"]].tolist() == pytest.approx(
        expected, nan_ok=True
    )


def test_flatness_is_the_share_of_the_grid_near_the_centres_loss():
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-2, 2, 101)] * 2))
    table = pd.DataFrame({"x": x, "y": y, "loss": np.where(x == 2, math.inf, 3 + x**2 + y**2)})
    found = surface.summarize(table.assign(**ABOUT, cue="a"), flat_within=0.5).iloc[0]
    assert found["flatness"] == pytest.approx(math.pi * 0.5 / 16, abs=0.003)
    assert (found["centre_loss"], found["overflowed"]) == (3, 101)


def test_the_curvatures_peak_stands_beside_the_limit():
    table = pd.DataFrame({"radius": [1, 2, 3], "curvature": [1, 5, 2], "standard_error": 0.1}).assign(
        **ABOUT, cue="a"
    )
    hessian = pd.DataFrame([{"trace": 40, "standard_error": 1, "parameters": 10}]).assign(**ABOUT, cue="a")
    assert curvature.summarize(table, hessian).loc[0, ["peak", "peak_radius", "limit"]].tolist() == [5, 2, 2]


def test_a_cue_that_no_width_memorises_ranks_above_one_that_the_widest_does():
    rows = [("a", 1, 10, False), ("a", 2, 40, True), ("b", 1, 10, False), ("b", 2, 40, False)]
    table = pd.DataFrame(rows, columns=["cue", "width", "parameters", "solved"]).assign(
        **ABOUT, epochs=5, training_error=0
    )
    found = complexity.summarize(table, sweep("x", [0], [0.9]))
    assert found[["parameters", "more_than", "rank_correlation"]].to_numpy().tolist() == [
        [40, False, -1],
        [40, True, -1],
    ]


@pytest.mark.parametrize(
    ("target", "expected"), [([0, 0.4, 0.6], [False, 0.5, 100]), ([0, 0.1, 0.5], [True, 0.5, 100])]
)
def test_the_share_that_breaks_the_shortcut_is_the_first_at_which_the_target_leads(target, expected):
    table = sweep("share", [0, 0.1, 0.5], target, target="a", total=200)
    found = counterexamples.summarize(table.assign(pictures=200 * table["share"]))
    assert found.loc[0, ["more_than", "share", "pictures"]].tolist() == expected


def test_the_further_experiments_summaries():
    probes = sweep("stage", ["before", "after", "used"], [0.3, 0.5, 0.9]).query("measure != 'diagonal'")
    assert decodability.summarize(probes.rename(columns={"measure": "cue"}))["rank_correlation"][0] == -1
    spread = pairing.summarize(sweep("pairing", [0, 1, 2], [0.9, 0.8, 0.4])).iloc[0]
    assert spread[["lowest", "highest", "times_top", "orders"]].tolist() == [0.4, 0.9, 2, 2]
    control = pd.DataFrame(
        {"test": ["clean", "leaked (control)"], "share": [0, 0.39], "accuracy": [0.8, 0.85]}
    )
    assert leak.summarize(control.assign(**ABOUT))["gap_closed"][0] == pytest.approx(0.25)


@pytest.mark.parametrize("seed", range(5))
def test_the_rank_correlation_is_scipys(seed):
    first, second = np.random.default_rng(seed).integers(4, size=(2, 9))
    assert rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)


def test_users_text_stays_text_in_markdown_and_latex():
    table = pd.DataFrame(
        {"cue": ["$a_b$ <i>|&%\\"], "accuracy": [0.5], "accuracy_sd": [0.25], "converged": [False]}
    )
    assert markdown(table).splitlines()[2] == r"| \$a\_b\$ \<i\>\|\&%\\ | 0.500 ± 0.250 | no |"
    escaped = r"\$a\_b\$ \textless{}i\textgreater{}\textbar{}\&\%\textbackslash{}"
    assert rf"{escaped} & 0.500 $\pm$ 0.250 & no \\" in latex(table)
