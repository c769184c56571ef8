"""Every verdict on every claim, from made-up tables."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wcst.experiments.controls import UNCONVERGED
from wcst.results.claims.criteria import ACCURACY, DOUBLINGS, SIZE, Bound, Comparison
from wcst.results.claims.judge import judge
from wcst.results.claims.paper import CLAIMS

IDS = [claim.id for claim in CLAIMS]
CUES = {"dsprites": ["color", "scale", "shape", "orientation"], "utkface": ["ethnicity", "gender", "age"]}


def tables(true, runs=3, noise=0.0002):
    """Tables in which all the claims are true, or all are false."""
    found = {}

    def add(table, values, measured, **labels):
        random = np.random.default_rng(0)
        about = {"dataset": dataset, "cue_set": "all", "architecture": "resnet20", "converged": True}
        for name, value in values.items():
            row = {"seed": run, "repeat": run, "cue": name, "measure": name, "more_than": False, "radius": 9}
            found.setdefault(table, []).append(
                {**about, **row, measured: value + noise * (run - 1) * random.random(), **labels}
            )

    for (dataset, cues), run in itertools.product(CUES.items(), range(runs)):  # noqa: B007 (`add` reads it)
        sprites = dataset == "dsprites"
        order = cues if true else cues[::-1]
        accuracies = dict(zip(order, [0.99, 0.36, 0.335, 0.31], strict=False))
        lesser = dict(zip(cues[1:], [0.6, 0.4, 0.3], strict=False))
        for architecture in ("ffnet", "resnet20", "vit"):
            add(
                "preference",
                accuracies | {"diagonal": 0.99 if true else 0.9},
                "accuracy",
                architecture=architecture,
            )
            swapped = (
                lesser if true else {cues[1]: 0.3, cues[2]: 0.6} | ({"orientation": 0.1} if sprites else {})
            )
            add("preference", swapped, "accuracy", architecture=architecture, cue_set="without_dominant")
        add("surface_summary", accuracies, "flat_radius")
        add(
            "curvature_summary",
            dict.fromkeys(cues, 1) | {"orientation" if sprites else "gender": 2 if true else 0.5},
            "peak",
        )
        sizes = [4, 2, 3, 1] if sprites else [3, 2, 1]
        add("basin_summary", dict(zip(order, sizes, strict=True)), "size")
        for start in cues:
            add("basin", dict.fromkeys(cues, 0.3) | {start: 0.9}, "accuracy", cue=start, radius=0)
            add("basin", accuracies, "accuracy", cue=start)
        add("path_summary", {"": 0.9 if true else 0.2}, "preferred_share", largest_loss=0.01, shifts=1)
        correlation = -0.8 if true else 0.4
        add(
            "complexity_summary",
            dict(zip(order, [1, 2, 4, 8], strict=False)),
            "width",
            rank_correlation=correlation,
        )
    return {name: pd.DataFrame(rows) for name, rows in found.items()}


def verdicts(given):
    return judge(given, {})[0].set_index("id")["verdict"].to_dict()


@pytest.mark.parametrize(
    ("given", "verdict"),
    [(tables(True), "holds"), (tables(False), "fails"), (tables(True, runs=1), "undecided"), ({}, "not run")],
)
def test_each_claim_can_get_each_verdict(given, verdict):
    assert verdicts(given) == dict.fromkeys(IDS, verdict)
    assert len(IDS) == 15


def test_wide_intervals_decide_nothing():
    found = verdicts(
        {name: table for name, table in tables(True, noise=50).items() if "complexity" not in name}
    )
    assert {found[name] for name in ("color-first", "face-order", "order-kept", "basin-order")} == {
        "undecided"
    }


@pytest.mark.parametrize("true", [True, False])
def test_an_unconverged_solution_leaves_its_claims_undecided(true):
    given = tables(true)
    for name in set(given) - {"preference", "complexity_summary"}:
        later = given[name]["repeat"] > 0  # One of three is too many.
        given[name] = given[name].assign(converged=later, failed_control=later.map({False: UNCONVERGED}))
    undecided = {name for name, verdict in verdicts(given).items() if verdict == "undecided"}
    assert undecided == {"flatness", "curvature", "basin-order", "revert-to-color", "path-share"}


@pytest.mark.parametrize(
    ("bounded", "verdict"), [(["orientation"], "holds"), (["shape", "orientation"], "undecided")]
)
def test_one_more_than_value_counts_and_two_do_not(bounded, verdict):
    table = tables(True, noise=0)["complexity_summary"]
    table = table.assign(more_than=table["cue"].isin(bounded), width=table["width"].clip(upper=4))
    found = verdicts({"complexity_summary": table})
    assert found["complexity-order"] == found["complexity-predicts"] == verdict


def test_each_architecture_gets_its_verdict_and_a_part_cannot_prove_the_whole():
    table = tables(True)["preference"].query("architecture != 'vit'")
    claims, cases, _ = judge({"preference": table}, {"preference": "small"})
    assert cases.loc[cases["id"] == "color-first", "verdict"].tolist() == ["holds", "holds", "not run"]
    assert claims.loc[0, ["verdict", "scale"]].tolist() == ["undecided", "small"]


def test_the_interval_is_students():
    values = [0.2, 0.5, 0.4, 0.9]
    assert Bound(name="x", values=values, possible=(-9, 9)).interval == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


@pytest.mark.parametrize(
    ("middle", "half", "verdict", "outlook"),
    [
        (0.05, 0.04, "holds", ""),
        (0.015, 0.01, "holds", ""),
        (0.005, 0.004, "fails", "no difference"),
        (0, 0, "fails", "no difference"),
        (-0.005, 0.01, "fails", "no difference"),
        (-0.05, 0.04, "fails", "reversed"),
        (0.02, 0.03, "undecided", "about 4 seeds or repeats would decide it at this spread"),
    ],
)
def test_a_comparison_is_judged_against_its_margin_and_zero(middle, half, verdict, outlook):
    step = half * 3**0.5 / stats.t.ppf(0.975, 2)
    check = Comparison(name="x", values=[middle - step, middle, middle + step])
    assert check.interval == pytest.approx((middle - half, middle + half))
    assert (check.verdict, check.outlook) == (verdict, outlook)


@pytest.mark.parametrize("runs", [2, 3, 8, 12])
@pytest.mark.parametrize("scale", [ACCURACY, SIZE, DOUBLINGS])
def test_a_claim_with_no_effect_holds_in_at_most_one_study_of_twenty(scale, runs):
    a, b = np.random.default_rng(runs).normal(0.5, 2 * scale.margin, size=(2, 1000, runs))
    differences = np.round(a) - np.round(b) if scale is DOUBLINGS else a - b
    verdicts = [Comparison(name="x", values=each.tolist(), scale=scale).verdict for each in differences]
    assert verdicts.count("holds") <= 50


def test_a_cue_that_needs_many_times_the_parameters_in_every_repeat_is_more_complex():
    table = tables(True, runs=5, noise=0)["complexity_summary"].query("dataset == 'dsprites'")
    widths = {"color": [1] * 5, "scale": [4, 16, 4, 4, 4], "shape": [4, 16, 4, 4, 4], "orientation": [2] * 5}
    table = table.assign(width=[widths[row.cue][row.repeat] for row in table.itertuples()])
    comparisons = judge({"complexity_summary": table}, {})[2].query("id == 'complexity-order'")
    assert comparisons[["verdict", "outlook"]].to_numpy().tolist() == [
        ["fails", "reversed"],
        ["fails", "no difference"],
        ["holds", ""],
    ]


def test_a_bound_can_show_that_a_cue_needs_more_and_never_that_it_needs_no_more():
    table = tables(True, runs=8, noise=0)["basin_summary"].query("dataset == 'utkface'")

    def verdict(sizes, bounded):
        sized = table.assign(size=table["cue"].map(sizes), more_than=table["cue"] == bounded)
        return judge({"basin_summary": sized}, {})[2]["verdict"].iloc[0]

    assert verdict({"ethnicity": 9, "gender": 3, "age": 1}, "ethnicity") == "holds"
    assert verdict({"ethnicity": 9, "gender": 8.9, "age": 1}, "ethnicity") == "undecided"
    assert verdict({"ethnicity": 3, "gender": 9, "age": 1}, "gender") == "fails"


def test_an_order_that_is_kept_but_is_the_reverse_of_the_papers_fails():
    table = tables(True, runs=12)["preference"]
    reverse = {"scale": "orientation", "orientation": "scale", "gender": "age", "age": "gender"}
    assert (
        verdicts({"preference": table.assign(measure=table["measure"].replace(reverse))})["order-kept"]
        == "fails"
    )


@pytest.mark.parametrize(("weak", "verdict"), [(1, "holds"), (2, "holds"), (3, "undecided")])
def test_weak_runs_are_left_out_and_over_a_fifth_of_them_decide_nothing(weak, verdict):
    table = tables(True, runs=10)["preference"]
    table["learned"] = (
        (table["seed"] >= weak) | (table["architecture"] != "ffnet") | (table["cue_set"] == "all")
    )
    table.loc[~table["learned"] & (table["measure"] == "scale"), "accuracy"] = 0
    comparisons = judge({"preference": table}, {})[2].query("id == 'scale-next'")
    assert comparisons["verdict"].tolist() == 2 * [verdict] + 4 * ["holds"]
    assert comparisons[["runs", "left_out", "mean"]].iloc[0].tolist() == pytest.approx(
        [10 - weak, weak, 0.2], abs=0.01
    )


def test_each_comparison_in_a_claim_has_its_own_verdict_and_sizes_are_compared_as_ratios():
    table = tables(True, noise=0)["basin_summary"].query("dataset == 'dsprites'")
    sizes = {"color": 4, "shape": 2, "scale": 3.15, "orientation": 3}
    comparisons = judge({"basin_summary": table.assign(size=table["cue"].map(sizes))}, {})[2]
    assert comparisons["outlook"].tolist() == ["", "reversed", "no difference"]
    assert comparisons["mean"].tolist() == pytest.approx([2, 2 / 3.15, 1.05])


def test_the_runs_needed_are_the_fewest_at_which_students_test_would_decide():
    check = Comparison(name="x", values=[-0.05, 0.05, 0.15])  # The mean is half of σ.
    needed = next(runs for runs in range(2, 99) if stats.t.sf(0.5 * runs**0.5, runs - 1) < 0.025)
    assert check.runs_needed == needed == 18 and "about 18 seeds" in str(check)


def test_no_interval_leaves_the_range_of_its_quantity():
    given = tables(True, runs=2)
    for name, column in (("preference", "accuracy"), ("path_summary", "preferred_share")):
        given[name][column] = np.random.default_rng(0).random(len(given[name]))
    comparisons = judge(given, {})[2].query("id in ('color-first', 'face-order', 'path-share')")
    assert comparisons["high"].max() == 1 and comparisons["low"].min() == -1
    assert comparisons.query("id != 'face-order'")["low"].min() == 0
