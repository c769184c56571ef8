"""The controls of the parameter-space instruments, on a small ResNet20. None asks which cue comes first."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import planted_split

import wcst
from wcst.experiments import controls
from wcst.experiments.basin import summary as basin
from wcst.experiments.curvature import summary as curvature
from wcst.experiments.path import summary as path
from wcst.experiments.solutions.measure import own_seed

SETTINGS = wcst.TrainSettings(5, 50, learning_rate=0.01, precision="float32")
SPLIT = planted_split()
FEW = SPLIT.diagonal[::4]


def solve(cue, twin=False):
    seed = own_seed(0, cue, twin)
    model = wcst.build_model("resnet20", 2, seed=seed, width=2)
    found = wcst.train_solution(
        model, SPLIT, cue, replace(SETTINGS, schedule="linear"), diagonal_error=0.01, seed=seed
    )
    return model, found


@pytest.fixture(scope="module")
def solutions():
    return {cue: solve(cue) for cue in SPLIT.cues}


def labelled(table, **more):
    return table.assign(
        dataset="planted", cue_set="all", architecture="net", repeat=0, converged=True, **more
    )


@pytest.mark.parametrize("cue", SPLIT.cues)
def test_a_solution_solves_its_cue_on_pictures_that_it_has_not_seen(solutions, cue):
    found = solutions[cue][1]
    assert found.converged and found.accuracies[cue] > 0.95 and found.epochs == SETTINGS.epochs


@pytest.mark.parametrize(("statistics", "fault"), [("batch", ""), ("frozen", controls.UNBOUNDED)])
@pytest.mark.parametrize("cue", SPLIT.cues)
def test_the_loss_stays_bounded_only_on_the_measured_points_statistics(solutions, cue, statistics, fault):
    model = solutions[cue][0]
    curve = wcst.mean_curvature(model, FEW, np.geomspace(1, 64, 7), pairs=4, statistics=statistics)
    trace = pd.DataFrame([vars(wcst.hessian_trace(model, FEW, probes=2, statistics=statistics))])
    summary = curvature.summarize(labelled(curve, cue=cue), labelled(trace, cue=cue))
    assert controls.tally(summary).faults == fault


@pytest.mark.parametrize("cue", SPLIT.cues)
def test_a_basin_holds_its_own_centre(solutions, cue):
    runs = wcst.basin(solutions[cue][0], SPLIT.diagonal, SPLIT.test, [0], SETTINGS, readings=["entry"])
    assert not controls.tally(basin.summarize(labelled(runs, cue=cue))).failed


def test_a_finer_search_moves_the_flat_radius_by_less_than_its_interval(solutions):
    found, finer = (
        wcst.flat_radius(solutions["hard"][0], FEW, directions=6, halvings=halvings, statistics="batch")
        for halvings in (4, 8)
    )
    assert found.low < finer.radius < found.high and finer.radius == pytest.approx(found.radius, rel=0.02)


def test_independent_ends_have_a_barrier_between_them_and_one_cues_path_has_no_shift(solutions):
    start, walks = solutions["easy"][0], []
    for cue, end in (("hard", solutions["hard"][0]), ("easy", solve("easy", twin=True)[0])):
        curve = wcst.train_curve(start, end, SPLIT.diagonal, SETTINGS)
        walk = wcst.walk_curve(start, curve, SPLIT.diagonal, SPLIT.full, SPLIT.test, points=5)
        walks.append(labelled(walk, preferred="easy", averted=cue))
    found = path.summarize(*walks).iloc[0]
    assert found[["control_shifts", "failed_control"]].tolist() == [0, ""] and found["shifts"] > 0
    assert found["largest_line_loss"] > 3 * found["largest_loss"]
