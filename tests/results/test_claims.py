"""Every verdict on every claim, from made-up tables."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wcst.experiments.controls import UNCONVERGED
from wcst.results.claims.criteria import Check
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
        accuracies = dict(zip(order, [0.99, 0.35, 0.335, 0.32], strict=False))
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
            dict.fromkeys(cues, 1) | {"orientation" if sprites else "gender": 2 * true},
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
            dict(zip(order, [1, 2, 3, 4], strict=False)),
            "parameters",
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
    found = verdicts(tables(True, noise=50))
    assert {found[name] for name in ("color-first", "face-order", "order-kept", "basin-order")} == {
        "undecided"
    }


@pytest.mark.parametrize("true", [True, False])
def test_an_unconverged_solution_leaves_its_claims_undecided(true):
    given = tables(true)
    for name in set(given) - {"preference", "complexity_summary"}:
        later = given[name]["repeat"] > 0
        given[name] = given[name].assign(converged=later, failed_control=later.map({False: UNCONVERGED}))
    undecided = {name for name, verdict in verdicts(given).items() if verdict == "undecided"}
    assert undecided == {"flatness", "curvature", "basin-order", "revert-to-color", "path-share"}


@pytest.mark.parametrize(
    ("bounded", "verdict"), [(["orientation"], "holds"), (["shape", "orientation"], "undecided")]
)
def test_one_more_than_value_counts_and_two_do_not(bounded, verdict):
    table = tables(True, noise=0)["complexity_summary"]
    table = table.assign(more_than=table["cue"].isin(bounded), parameters=table["parameters"].clip(upper=3))
    found = verdicts({"complexity_summary": table})
    assert found["complexity-order"] == found["complexity-predicts"] == verdict


def test_each_architecture_gets_its_verdict_and_a_part_cannot_prove_the_whole():
    table = tables(True)["preference"].query("architecture != 'vit'")
    claims, cases, _ = judge({"preference": table}, {"preference": "small"})
    assert cases.loc[cases["id"] == "color-first", "verdict"].tolist() == ["holds", "holds", "not run"]
    assert claims.loc[0, ["verdict", "scale"]].tolist() == ["undecided", "small"]


def test_the_interval_is_students():
    values = [0.2, 0.5, 0.4, 0.9]
    assert Check("x", values).interval == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_a_tie_is_on_neither_side():
    assert Check("x", [0, 0, 0], low=0, strict=True).verdict == "undecided"


def test_a_model_that_has_not_learned_its_task_decides_nothing():
    table = tables(True)["preference"]
    weak = table[:1].assign(
        cue_set="without_dominant", architecture="ffnet", measure="diagonal", accuracy=2 / 3
    )
    claims, _, comparisons = judge({"preference": pd.concat([table, weak])}, {})
    assert claims.loc[claims["verdict"] == "undecided", "id"].tolist() == ["scale-next"]
    own = comparisons[comparisons["id"] == "scale-next"]
    assert own["verdict"].tolist() == 2 * ["undecided"] + 4 * ["holds"]
    assert "has not learned" in own["outlook"].iloc[0]


def test_each_comparison_in_a_claim_has_its_own_verdict():
    table = tables(True, noise=0)["basin_summary"].query("dataset == 'dsprites'")
    sizes = {"color": 4, "shape": 2, "scale": 3, "orientation": 3}
    comparisons = judge({"basin_summary": table.assign(size=table["cue"].map(sizes))}, {})[2]
    assert comparisons["verdict"].tolist() == ["holds", "fails", "undecided"]
    assert comparisons["outlook"].tolist() == ["", "", "the two are equal within 0"]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_runs_needed_are_the_fewest_at_which_students_test_would_decide(sign):
    check = Check("x", [sign * value for value in (-0.5, 0.5, 1.5)], low=0, strict=True)  # Mean 0.5, σ 1.
    needed = next(runs for runs in range(2, 99) if stats.t.sf(0.5 * runs**0.5, runs - 1) < 0.025)
    assert check.runs_needed == needed == 18 and "about 18 seeds" in str(check)


def test_a_difference_too_small_to_decide_is_stated_as_a_margin():
    check = Check("x", [-0.01, 0.0, 0.0101], low=0, strict=True)
    assert (check.runs_needed, check.outlook) == (None, f"the two are equal within {check.interval[1]:.3g}")
