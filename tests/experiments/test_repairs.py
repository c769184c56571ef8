"""The controls that train again, and the searches that bisect."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from made_up import planted, planted_split, same_state
from torch import nn

import wcst
from wcst.experiments.basin.summary import summarize
from wcst.experiments.path.measure_curve import bend_curve, has_settled
from wcst.experiments.preference.measure import preference_run, unavoidable_error
from wcst.experiments.repair import with_repairs
from wcst.networks.training.checkpoint import Checkpoint


@pytest.mark.parametrize(
    ("needed", "doublings", "tried"), [(3, 2, [3]), (4, 2, [3, 6]), (99, 2, [3, 6, 12]), (99, 0, [3])]
)
def test_under_a_decaying_rate_what_fails_starts_again_with_twice_the_epochs(needed, doublings, tried):
    seen = []

    def train(settings, longer):
        seen.append((settings.epochs, longer))
        return settings.epochs

    decaying = wcst.TrainSettings(3, schedule="cosine")
    assert with_repairs(train, lambda epochs: epochs >= needed, decaying, doublings) == tried[-1]
    assert seen == [(epochs, []) for epochs in tried]


def run_for(epochs, split, checkpoint=None):
    model = wcst.build_model("ffnet", 2, image_size=8, hidden=[8])
    settings = wcst.TrainSettings(epochs, 100, learning_rate=5e-5, precision="float32")
    return preference_run(model, split, settings, curve_points=3, checkpoint=checkpoint)


def repaired(settings, doublings, checkpoint=None):
    """A run with dropout and BatchNorm, and the steps that it took. It learns its task in its third try."""
    steps = []

    def train(tried, longer):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Flatten(), nn.BatchNorm1d(192), nn.Dropout(0.1), nn.Linear(192, 2))
        model[2].register_forward_pre_hook(lambda layer, _: steps.append(1) if layer.training else None)
        how = {"curve_points": 3, "longer": longer, "checkpoint": checkpoint, "device": "cpu"}
        return preference_run(model, planted_split(), tried, **how)

    return with_repairs(train, lambda run: run.learned, settings, doublings, checkpoint), len(steps)


SLOW = wcst.TrainSettings(4, 100, learning_rate=3e-4, precision="float32")


@pytest.mark.parametrize(
    "rate", [{}, {"schedule": "step", "step_epochs": 3, "step_factor": 0.95, "warmup_epochs": 1}]
)
def test_where_the_rate_allows_a_repair_goes_on_to_the_weights_of_a_longer_run_and_no_further(rate):
    found, steps = repaired(replace(SLOW, **rate), doublings=4)
    expected, steps_of_one_run = repaired(replace(SLOW, epochs=16, **rate), doublings=0)
    assert found.learned and found.epochs == 16 and steps == steps_of_one_run
    assert same_state(found.model.state_dict(), expected.model.state_dict())
    assert found.accuracies == expected.accuracies
    assert [epoch for epoch, _ in found.curve] == [0, 1, 4, 8, 16]


@pytest.mark.parametrize("schedule", ["constant", "linear"])
@pytest.mark.parametrize("looks_before_the_stop", [7, 8, 9, 16, 17])
def test_a_run_that_is_stopped_in_a_repair_goes_on_to_the_same_weights(
    tmp_path, schedule, looks_before_the_stop
):
    settings, looks = replace(SLOW, schedule=schedule), itertools.count(1)
    whole, all_steps = repaired(settings, 2)
    with pytest.raises(SystemExit):
        repaired(
            settings, 2, Checkpoint(tmp_path / "state", stopping=lambda: next(looks) == looks_before_the_stop)
        )
    resumed, steps = repaired(settings, 2, Checkpoint(tmp_path / "state"))
    assert steps < all_steps and resumed.curve == whole.curve
    assert same_state(resumed.model.state_dict(), whole.model.state_dict())


def test_a_curve_that_goes_on_is_the_curve_of_a_longer_run():
    ends = [wcst.build_model("ffnet", 2, image_size=8, seed=seed, hidden=[8]) for seed in (0, 1)]
    data, settings = planted_split().diagonal, replace(SLOW, epochs=1)
    found = bend_curve(*ends, data, settings, longer=[2, 4])
    expected = bend_curve(*ends, data, replace(settings, epochs=found.epochs))
    assert found.epochs > 1 and torch.equal(found.curve.bend, expected.curve.bend)


def test_a_run_has_learned_by_its_training_error_and_its_curve_ends_at_its_result():
    split = planted_split()
    short, long = run_for(1, split), run_for(150, split)
    assert (short.learned, long.learned) == (False, True)
    assert short.training_error > 0.05 > long.training_error
    assert long.curve[-1] == (150, long.accuracies)


def test_a_model_that_fits_its_pictures_and_guesses_on_others_has_not_learned():
    split = planted_split()
    vars(split)["test"] = replace(split.test, pixels=np.zeros_like(split.test.pixels))
    found = run_for(150, split)
    assert found.training_error < 0.05 and not found.learned


@pytest.mark.parametrize(
    ("easy", "hard", "expected"), [(1, 1, 0), (0.7, 1, 0), (0.7, 0.9, 0.1), (0.8, 0.8, 0.2)]
)
def test_the_unavoidable_error_of_two_cues_is_that_of_the_better_one(easy, hard, expected):
    settings = wcst.SplitSettings(diagonal_size=200, predictivity={"easy": easy, "hard": hard})
    split = wcst.make_split(wcst.Dataset.from_arrays(*planted()), ["easy", "hard"], settings)
    assert unavoidable_error(split.diagonal) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("last_quarter", "settled"), [((0.5, 0.41), True), ((0.5, 0.39), False), ((0.02, 0.005), True)]
)
def test_a_curve_has_settled_unless_a_loss_that_matters_still_falls_by_a_fifth(last_quarter, settled):
    before, last = last_quarter
    assert has_settled([9.0] * 20 + [before] * 10 + [last] * 10) == settled


class Switch(nn.Module):
    """Reads `hard` while its weights lie within 37 of the origin, and `easy` beyond."""

    def __init__(self):
        super().__init__()
        self.place = nn.Parameter(torch.zeros(4))

    def forward(self, x):
        cue = x[:, 2, 3, 3] if self.place.norm() < 37 else x[:, 0, 0, 0]
        return torch.stack([-cue, cue], 1) + 1e-3 * self.place[:2].tanh()


@pytest.mark.parametrize("bisections", [0, 3, 6])
def test_each_bisection_halves_the_gap_around_a_basins_edge(bisections):
    split, settings = planted_split(), wcst.TrainSettings(1, 50)
    found = wcst.basin(
        Switch(), split.diagonal, split.test, [0, 20, 100], settings, cue="hard", bisections=bisections
    )
    assert found.loc[found["bisected"], "radius"].nunique() == bisections
    about = {
        "dataset": "d",
        "cue_set": "all",
        "architecture": "net",
        "cue": "hard",
        "repeat": 0,
        "converged": True,
    }
    assert summarize(found.assign(**about))["size"].item() == pytest.approx(37, abs=40 / 2**bisections)


class Gate(nn.Module):
    """It sees its input from a certain width on."""

    def __init__(self, width, needed):
        super().__init__()
        self.sees, self.layer = width >= needed, nn.Linear(1, 2 * width)

    def forward(self, x):
        return torch.cat([-x, x], 1) * self.sees + 1e-3 * self.layer(0 * x)[:, :2]


@pytest.mark.parametrize("needed", [1, 2, 4, 8, 16, math.inf])
def test_bisection_finds_the_width_that_trying_each_in_turn_would_in_at_most_three_tries(needed):
    x, tried = torch.linspace(-1, 1, 20)[:, None], []
    settings = wcst.TrainSettings(1, 10, stop_below_error=0.01)
    found = wcst.complexity(
        lambda width: tried.append(width) or Gate(width, needed), (x, (x[:, 0] > 0).long()), settings=settings
    )
    assert found[["width", "solved"]].iloc[-1].tolist() == [min(needed, 16), needed <= 16]
    assert len(tried) <= 3 and found["solved"].sum() <= 1
