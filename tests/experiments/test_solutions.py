from dataclasses import replace

import numpy as np
import pytest
import torch
from made_up import planted_split, tiny_convnet
from torch import nn

import wcst
from wcst.experiments.basin import summary as basin
from wcst.experiments.basin.summary import TRAINS_AT_CENTRE, summarize
from wcst.experiments.path.measure import Plane
from wcst.experiments.path.measure_curve import Curve
from wcst.experiments.solutions.measure import own_seed
from wcst.networks.probing.vectors import unit_direction, vector_of
from wcst.networks.training.inference import recompute_statistics

SETTINGS = wcst.TrainSettings(60, 50, learning_rate=0.01, precision="float32", stop_below_error=0.01)
FIXED = replace(SETTINGS, epochs=10, stop_below_error=None)


@pytest.fixture(scope="module")
def split():
    return planted_split()


@pytest.fixture(scope="module")
def solutions(split):
    models = {"easy": tiny_convnet(0), "hard": tiny_convnet(1)}
    return {cue: (model, wcst.train_solution(model, split, cue, SETTINGS)) for cue, model in models.items()}


def test_a_solution_follows_its_cue(solutions):
    for cue, (_, found) in solutions.items():
        assert found.converged and found.accuracies[cue] > 0.95


def test_a_solution_that_misses_the_threshold_has_not_converged(split):
    assert not wcst.train_solution(
        tiny_convnet(), split, "hard", replace(SETTINGS, epochs=1, learning_rate=1e-6)
    ).converged


def test_a_batchnorm_models_curve_scores_at_its_ends_what_the_solutions_score(split, solutions):
    (first, start), (second, end) = solutions.values()
    curve = wcst.train_curve(first, second, split.diagonal, FIXED)
    assert torch.equal(curve.start, vector_of(first)) and torch.equal(curve.end, vector_of(second))
    walk = wcst.walk_curve(first, curve, split.diagonal, split.full, split.test, points=5)
    for t, solution in ((0, start), (1, end)):
        assert walk[walk["t"] == t].set_index("measure")["accuracy"].to_dict() == pytest.approx(
            solution.accuracies
        )
    assert walk["loss"].max() < walk["line_loss"].max()


def test_the_plane_passes_through_its_three_points_and_keeps_lengths():
    curve = Curve(*torch.randn(3, 50, generator=torch.Generator().manual_seed(0)))
    plane = Plane(curve)
    for name in ("start", "bend", "end"):
        torch.testing.assert_close(plane.at(*getattr(plane.curve, name).tolist()), getattr(curve, name))
    steps = torch.stack([curve.at(t / 1000) for t in range(1001)]).diff(dim=0).norm(dim=1)
    assert plane.arc_share(0.3) == pytest.approx((steps[:300].sum() / steps.sum()).item(), abs=1e-4)


def test_each_ends_own_loss_is_lowest_on_its_side_of_the_plane(split, solutions):
    (first, _), (second, _) = solutions.values()
    curve = wcst.train_curve(first, second, split.diagonal, FIXED)
    plane = wcst.loss_planes(first, curve, split.diagonal, split.full, ("easy", "hard"), points=4)
    assert (
        plane["x"][plane["preferred_loss"].idxmin()]
        < plane["x"].mean()
        < plane["x"][plane["averted_loss"].idxmin()]
    )


def test_the_hard_cue_holds_at_its_solution_and_is_lost_far_away(split):
    """The model reads the hard cue's pixel with so wide a margin that training leaves it there."""
    model = nn.Sequential(nn.Flatten(), nn.Linear(192, 2, bias=False))
    with torch.no_grad():
        model[1].weight.zero_()[1, 2 * 64 + 3 * 8 + 3] = 20
    settings = replace(FIXED, optimizer="sgd", learning_rate=10)
    found = wcst.basin(model, split.diagonal, split.test, [0, 1000], settings)
    scores = found.set_index(["radius", "measure"])["accuracy"]
    assert scores[0, "hard"] > scores[0, "easy"] and scores[1000, "easy"] > scores[1000, "hard"]


def test_complexity_stops_at_the_first_width_that_can_hold_the_cue():
    """A linear model learns a sign, and no linear model learns XOR."""
    x = torch.tensor([[-1.0, -1], [-1, 1], [1, -1], [1, 1]]).repeat(10, 1)

    def build(width):
        torch.manual_seed(0)
        return (
            nn.Linear(2, 2)
            if width == 1
            else nn.Sequential(nn.Linear(2, width), nn.ReLU(), nn.Linear(width, 2))
        )

    settings = replace(SETTINGS, learning_rate=0.1)
    sign, xor = (x[:, 0] > 0).long(), (x.prod(1) > 0).long()
    for labels, widths, expected in (
        (sign, [1, 16], [[6, True]]),
        (xor, [1, 16, 32], [[6, False], [82, True]]),
        (xor, [1], [[6, False]]),
    ):
        assert (
            wcst.complexity(build, (x, labels), widths, settings)[["parameters", "solved"]]
            .to_numpy()
            .tolist()
            == expected
        )


class TwoWells(nn.Module):
    """Its loss has minima at w = −1, where it reads the hard cue, and at 1, and a ridge at 0."""

    def __init__(self, start):
        super().__init__()
        self.w = nn.Parameter(torch.tensor([start]))

    def forward(self, x):
        cue = x[:, 0].mean((1, 2)) if self.w > 0 else x[:, 2, 3, 3]
        margin = (0.5 - (self.w**2 - 1) ** 2) * cue.sign()
        return torch.stack([-margin, margin], 1)


@pytest.mark.parametrize("start", [-1.0, -1.2])
def test_the_edge_of_a_basin_in_a_two_well_loss_is_at_the_ridge(split, start):
    seed = next(seed for seed in range(9) if unit_direction(torch.ones(1), seed) > 0)
    radii, settings = np.append(0, np.arange(0.05, 2, 0.1)), replace(FIXED, learning_rate=0.1)
    runs = wcst.basin(
        TwoWells(start),
        split.diagonal,
        split.test,
        radii,
        settings,
        readings=["entry"],
        check_every=1,
        seed=seed,
    )
    found = basin.summarize(
        runs.assign(dataset="", cue_set="", architecture="", cue="hard", repeat=0, converged=True)
    )
    assert found.loc[0, ["size", "failed_control"]].tolist() == [pytest.approx(-start), ""]
    # The margin is positive, and no step is needed, just where |w² − 1| < √0.5.
    assert ((runs["steps"] == 0) == (abs((start + runs["radius"]) ** 2 - 1) < 0.5**0.5)).all()


def test_each_solution_has_a_seed_of_its_own():
    seeds = [
        own_seed(repeat, cue, twin) for repeat in range(10) for cue in ("a", "b") for twin in (False, True)
    ]
    assert len(set(seeds)) == len(seeds)


def test_the_easy_cue_has_the_shorter_description(split, solutions):
    settings = replace(FIXED, epochs=2)
    easy, hard = (wcst.train_solution(tiny_convnet(), split, cue, settings).description for cue in solutions)
    assert easy[0] == (0, 0) and easy[-1][0] == hard[-1][0] == 600 and easy[-1][1] < hard[-1][1]


def test_a_test_accuracy_tells_a_memorised_cue_from_a_learned_one(split):
    def build(_):
        return wcst.build_model("ffnet", 2, image_size=8, hidden=[64])

    few = split.full[::20].labelled_by("easy")
    shuffled = replace(few, labels=np.random.default_rng(0).permutation(few.labels))
    settings = replace(SETTINGS, epochs=200)
    learned, memorised = (
        wcst.complexity(build, data, [1], settings, test=(split.test, "easy")).iloc[0]
        for data in (few, shuffled)
    )
    assert learned["solved"] and memorised["solved"]
    assert learned["test_accuracy"] == 1 and memorised["test_accuracy"] < 0.75


def test_a_description_length_is_the_loss_of_the_first_epoch_alone(split):
    settings = wcst.TrainSettings(3, 50)
    found = wcst.train_solution(tiny_convnet(), split, "hard", settings).description[-1]
    data = (split.diagonal + split.full).labelled_by("hard")
    assert found == pytest.approx(
        (len(data), len(data) * wcst.train(tiny_convnet(), data, settings).losses[0])
    )


class Centred(nn.Module):
    """Says whether one pixel is above its mean, so that statistics of other images spoil it."""

    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(1)

    def forward(self, x):
        above = self.norm(x[:, 0, 0, :1])
        return torch.cat([-above, above], 1)


def test_a_solution_that_has_hardly_moved_enters_its_basin_with_no_step_and_scores_as_it_did(split):
    own = split.full.labelled_by("easy")
    recompute_statistics(model := Centred(), own)
    one_sided = split.diagonal[split.diagonal.labels == 1]
    found = wcst.basin(
        model, one_sided, split.test, [0, 1e-3], wcst.TrainSettings(1, 50), statistics_from=own
    )
    assert found["steps"].eq(0).all() and found["entered"].all()
    assert found["accuracy"].tolist() == 2 * list(wcst.unbiased_accuracy(model, split.test).values())
    spoilt = wcst.basin(
        model, one_sided, split.test, [1e-3], wcst.TrainSettings(1, 50), statistics_from=one_sided
    )
    assert spoilt["steps"].gt(0).all()
    about = {
        "dataset": "d",
        "cue_set": "all",
        "architecture": "net",
        "cue": "easy",
        "repeat": 0,
        "converged": True,
    }
    assert not summarize(found.assign(**about))["failed_control"].item()
    assert summarize(found.assign(**about, steps=5))["failed_control"].item() == TRAINS_AT_CENTRE
