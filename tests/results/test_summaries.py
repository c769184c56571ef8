import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from wcst.experiments.basin import summary as basin
from wcst.experiments.complexity import summary as complexity
from wcst.experiments.counterexamples import summary as counterexamples
from wcst.experiments.curvature import summary as curvature
from wcst.experiments.decodability import summary as decodability
from wcst.experiments.leak import summary as leak
from wcst.experiments.pairing import summary as pairing
from wcst.experiments.path import summary as path
from wcst.experiments.preference import summary as preference
from wcst.experiments.solutions import summary_parameter_space as parameter_space
from wcst.experiments.statistics import rank_correlation
from wcst.experiments.surface import summary as surface
from wcst.figures.tables import latex, markdown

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
        ([0.9, 0.8, 0.2, 0.1], 15, False),
        ([0.9, 0.4, 0.9, 0.1], 8, False),
        ([0.9, 0.5, 0.9, 0.9], 10, False),
        ([0.9, 0.9, 0.9, math.nan], 30, False),
        ([0.1, 0.9, 0.9, 0.9], 0, False),
    ],
)
def test_a_basin_ends_where_its_cue_first_stops_being_top(accuracies, size, more_than):
    shards = sweep("radius", [0, 10, 20, 30], accuracies, cue="a").iloc[::-1]
    assert basin.summarize(shards).loc[0, ["size", "more_than"]].tolist() == pytest.approx([size, more_than])


def entries(first, **more):
    outcome = {"cue": "a", "reading": "entry", "entered": True, "diverged": False}
    return sweep("radius", 10 * np.arange(len(first)), first, **outcome | more)


def test_a_basin_is_sized_on_entry_whatever_the_end_reads():
    found = basin.summarize(pd.concat([entries([0.9, 0.9, 0.1]), entries([0.1] * 3, reading="end")]))
    assert found.loc[0, ["size", "size_at_end", "failed_control"]].tolist() == [pytest.approx(15), 0, ""]


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        (entries([0.1, 0.9]), "a basin does not hold its centre"),
        (entries([0.9, 0.1], entered=False), "a run never solved the diagonal"),
        (entries([0.9, 0.1], converged=False), "a solution has not converged"),
        (entries([0.9, 0.1], own_accuracy=0.59), "a solution does not generalise"),
        (pd.concat(entries([0.9, 0.9, 0.1], repeat=repeat) for repeat in (0, 1)), ""),
    ],
)
def test_each_control_of_a_basin_can_fail(table, fault):
    assert set(basin.summarize(table)["failed_control"]) == {fault}


def walk(first, **more):
    labels = {"preferred": "a", "averted": "b", "loss": 0.1, "line_loss": 2.0}
    table = sweep("t", np.linspace(0, 1, len(first)), first, **labels | more)
    return table.assign(arc=table["t"] ** 2)


@pytest.mark.parametrize(
    ("across", "same_cue", "expected"),
    [
        ([1, 1, 0], [1, 0.9, 1], [0, ""]),
        ([1, 1, 0], [1, 0.2, 1], [2, "the bias shifts between solutions of one cue"]),
        ([1, 1, 1], [1, 1, 1], [0, "an end has lost its cue"]),
    ],
)
def test_each_control_of_a_path_can_fail(across, same_cue, expected):
    found = path.summarize(walk(across), walk(same_cue, averted="a"))
    assert found.loc[0, ["control_shifts", "failed_control"]].tolist() == expected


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
    found = path.summarize(walk(accuracies), walk([1, 1])).iloc[0]
    assert found[["shifts", "shift_t", "shift_arc", "preferred_share"]].tolist() == pytest.approx(
        expected, nan_ok=True
    )


def test_a_surface_that_overflows_fails_its_control():
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-2, 2, 101)] * 2))
    table = pd.DataFrame({"x": x, "y": y, "loss": np.where(x == 2, math.inf, 3 + x**2 + y**2)})
    flat = pd.DataFrame([{"radius": 0.7, "low": 0.6, "high": 0.8, "coarse_radius": 0.7, "centre_loss": 3}])
    found = surface.summarize(*(each.assign(**ABOUT, cue="a") for each in (table, flat))).iloc[0]
    assert found[["overflowed", "failed_control"]].tolist() == [101, "the loss does not stay bounded"]


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([1, 5, 2], [5, 2, 2, ""]),
        ([1, 5, 4.9], [5, 2, 2, "the grid is too coarse"]),
        ([1, 5, 1e21], [1e21, 4, 2, "the loss does not stay bounded"]),
        ([1, math.inf, 1], [math.inf, 2, 2, "the loss does not stay bounded"]),
    ],
)
def test_the_curvatures_peak_stands_beside_the_limit_and_its_controls(curve, expected):
    table = pd.DataFrame({"radius": [1, 2, 4], "curvature": curve, "standard_error": 0.1})
    table = table[::-1].assign(**ABOUT, cue="a")
    hessian = pd.DataFrame([{"trace": 40, "standard_error": 1, "parameters": 10}]).assign(**ABOUT, cue="a")
    found = curvature.summarize(table, hessian)
    assert found.loc[0, ["peak", "peak_radius", "limit", "failed_control"]].tolist() == expected


def test_the_parameter_space_has_a_row_a_solution_whatever_was_run():
    solutions = pd.DataFrame({"cue": ["b", "a"], "accuracy": [0.8, 0.9], "final_loss": 0.1}).assign(
        **ABOUT, failed_control=math.nan
    )
    basins = basin.summarize(pd.concat([entries([0.9, 0.9]), entries([0.9, 0.9], cue="b")]))
    found = parameter_space.summarize(solutions, basin=basins)
    assert found[["cue", "own_accuracy", "basin_size", "failed_control"]].to_numpy().tolist() == [
        ["b", 0.8, 0, "a basin does not hold its centre"],
        ["a", 0.9, math.inf, ""],
    ]
    assert found[["centre_loss", "flat_radius", "curvature_peak", "peak_radius"]].isna().all(axis=None)


def test_a_cue_that_no_width_memorises_ranks_above_one_that_the_widest_does():
    rows = [("a", 1, 10, False), ("a", 2, 40, True), ("b", 1, 10, False), ("b", 2, 40, False)]
    table = pd.DataFrame(rows, columns=["cue", "width", "parameters", "solved"]).assign(
        **ABOUT, epochs=5, training_error=0, test_accuracy=0.5
    )
    found = complexity.summarize(table, sweep("x", [0], [0.9]))
    assert found[["parameters", "more_than", "rank_correlation"]].to_numpy().tolist() == [
        [40, False, -1],
        [40, True, -1],
    ]


@pytest.mark.parametrize(("test_accuracy", "fault"), [(0.7, ""), (2 / 3, complexity.MEMORISED)])
def test_a_width_that_fits_and_does_not_generalise_has_memorised(test_accuracy, fault):
    table = pd.DataFrame({"cue": ["a", "b"], "solved": [True, False], "test_accuracy": [test_accuracy, 0.5]})
    table = table.assign(**ABOUT, width=1, parameters=10, epochs=5, training_error=0)
    found = complexity.summarize(table, sweep("x", [0], [0.9]))
    assert found["failed_control"].tolist() == [fault, ""] and set(found["correlation_failed"]) == {fault}


def test_a_curve_that_has_not_settled_fails_its_control():
    found = path.summarize(walk([1, 1, 0], settled=False), walk([1, 1], averted="a"))
    assert found["failed_control"].item() == "a curve's loss is still falling"


def test_a_mean_leaves_out_the_runs_that_have_not_learned_and_counts_them():
    runs = sweep("x", range(5), [0.9, 0.8, 0.7, 0.6, 0]).eval("seed = x").eval("learned = x < 4")
    found = preference.summarize(runs).set_index("measure").loc["a"]
    assert found[["accuracy", "seeds", "failed", "failed_control"]].tolist() == [
        pytest.approx(0.75),
        4,
        1,
        "",
    ]


def test_the_range_that_breaks_the_shortcut_holds_that_of_every_seed():
    seeds = ([0, 0.6, 0.9, 0.9], [0, 0.1, 0.45, 0.9])
    table = pd.concat(sweep("share", [0, 0.1, 0.2, 0.5], each, seed=seed) for seed, each in enumerate(seeds))
    table = table.reset_index(drop=True).assign(target="a", total=200).eval("pictures = 200 * share")
    assert counterexamples.summarize(table).loc[0, ["share_short", "share"]].tolist() == [0, 0.5]


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ([0, 0.4, 0.6], [False, 20, 100, "between 10% and 50%"]),
        ([0, 0.1, 0.5], [True, 100, 100, "beyond 50%"]),
        ([0.6, 0.7, 1], [False, math.nan, 0, "at 0%"]),
    ],
)
def test_the_share_that_breaks_the_shortcut_lies_between_two_that_were_tried(target, expected):
    table = sweep("share", [0, 0.1, 0.5], target, target="a", total=200)
    found = counterexamples.summarize(table.assign(pictures=200 * table["share"]))
    assert found.loc[
        0, ["more_than", "pictures_short", "pictures", "share_by_seed"]
    ].tolist() == pytest.approx(expected, nan_ok=True)


def test_the_further_experiments_summaries():
    probes = sweep("stage", ["before", "after", "used"], [0.3, 0.5, 0.9]).query("measure != 'diagonal'")
    assert decodability.summarize(probes.rename(columns={"measure": "cue"}))["rank_correlation"][0] == -1
    spread = pairing.summarize(sweep("pairing", [0, 1, 2], [0.9, 0.8, 0.4]).eval("seed = pairing")).iloc[0]
    assert spread[["lowest", "highest", "times_top", "orders"]].tolist() == [0.4, 0.9, 2, 2]
    control = pd.DataFrame(
        {"test": ["clean", "leaked (control)"], "share": [0, 0.39], "accuracy": [0.8, 0.85]}
    )
    found = leak.summarize(control.assign(**ABOUT)).iloc[0]
    assert found["at_most"] == pytest.approx(0.39 + 0.61 * 0.8)
    assert 0.8 + 0.2 * found["share_needed"] == pytest.approx(0.98) == 0.39 + 0.61 * found["clean_needed"]


@pytest.mark.parametrize("seed", range(5))
def test_the_rank_correlation_is_scipys(seed):
    first, second = np.random.default_rng(seed).integers(4, size=(2, 9))
    assert rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)


def test_users_text_stays_text_in_markdown_and_latex():
    table = pd.DataFrame(
        {"cue": ["$a_b$ <i>|&%\\"], "accuracy": [0.5], "accuracy_sd": [0.25], "converged": [False]}
    )
    assert (
        " ".join(markdown(table).splitlines()[2].split()) == r"| \$a\_b\$ \<i\>\|\&%\\ | 0.500 ± 0.250 | no |"
    )
    assert "кошка 猫" in latex(pd.DataFrame({"cue": ["кошка 猫"]}))
    escaped = r"\$a\_b\$ \ensuremath{<}i\ensuremath{>}{\textbar}\&\%{\textbackslash}"
    assert escaped + r" & 0.500 \ensuremath{\pm} 0.250 & no \\" in latex(table)
