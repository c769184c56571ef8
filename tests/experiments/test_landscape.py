import copy
import math

import numpy as np
import pytest
import torch
from made_up import planted_split, same_state, tiny_convnet
from torch import nn

import wcst
from wcst.experiments.surface.measure import filter_direction
from wcst.networks.probing.evaluator import probing
from wcst.networks.probing.vectors import load_vector, pieces, vector_of
from wcst.networks.training.inference import outputs
from wcst.networks.training.pictures import on_device

OPTIONS = {
    "ffnet": {"hidden": [6]},
    "resnet20": {"width": 1},
    "vit": {"patch": 4, "width": 6, "depth": 1, "mlp": 4},
}
QUICK = wcst.TrainSettings(2, 50, learning_rate=0.01, precision="float32")


@pytest.fixture(scope="module")
def split():
    return planted_split()


@pytest.fixture(scope="module", params=OPTIONS)
def model(request, split):
    model = wcst.build_model(request.param, 2, image_size=8, **OPTIONS[request.param])
    wcst.train(model, split.diagonal, QUICK, device="cpu")
    return model


def smooth_problem():
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2))
    x, y = torch.randn(40, 3), torch.randint(2, (40,))

    def loss(vector):
        weights = dict(
            zip(dict(model.named_parameters()), pieces(vector, list(model.parameters())), strict=True)
        )
        return nn.functional.cross_entropy(torch.func.functional_call(model, weights, (x,)), y)

    return model, (x, y), torch.autograd.functional.hessian(loss, vector_of(model))


@pytest.mark.parametrize("stretch", [[1, 1, 1, 1], [0.5, 1, 2, 3]])
def test_on_a_quadratic_the_curvature_is_half_the_mean_eigenvalue_at_every_radius(stretch):
    """The loss is Σ (sᵢ wᵢ − 5)² / 4, far from its minimum, so H = diag(s²) / 2."""
    torch.manual_seed(0)
    data = torch.diag(torch.tensor(stretch, dtype=torch.float32)), torch.full((4, 1), 5.0)
    radii, expected = [0.01, 1, 300], sum(s * s / 2 for s in stretch) / (2 * 4)
    found = wcst.mean_curvature(
        nn.Linear(4, 1, bias=False), data, radii, pairs=200, loss=nn.functional.mse_loss
    )
    assert (abs(found["curvature"] - expected) < 3 * found["standard_error"] + 1e-5).all()
    assert (found["standard_error"] < 0.06 * expected).all()
    assert found["curvature"].tolist() == pytest.approx([found["curvature"][0]] * 3, rel=1e-4)


def test_the_trace_and_the_curvatures_limit_match_an_explicit_hessian():
    model, data, hessian = smooth_problem()
    found, exact = wcst.hessian_trace(model, data, probes=400), hessian.trace().item()
    off_diagonal = (hessian - hessian.diag().diag()).square().sum().item()
    assert found.standard_error == pytest.approx(math.sqrt(2 * off_diagonal / 400), rel=0.2)
    assert abs(found.trace - exact) < 3 * found.standard_error
    limit = wcst.mean_curvature(model, data, [0.01], pairs=400).iloc[0]
    assert abs(limit["curvature"] - exact / (2 * found.parameters)) < 3 * limit["standard_error"]


def test_a_surface_is_the_loss_of_the_displaced_model_and_its_centre_the_models_own(model, split):
    pictures = on_device(split.diagonal, torch.device("cpu"))
    found = wcst.loss_surface(model, split.diagonal, points=3, span=0.3, seed=4, statistics="frozen")
    surface = found.set_index(["x", "y"])["loss"]
    for x, y in [(0, 0), (0.3, -0.3)]:
        moved = copy.deepcopy(model)
        step = x * filter_direction(model, 4, 0) + y * filter_direction(model, 4, 1)
        load_vector(list(moved.parameters()), vector_of(model) + step)
        expected = nn.functional.cross_entropy(moved(pictures.batch(slice(None))), pictures.labels)
        assert surface[x, y] == pytest.approx(expected.item(), rel=1e-3, abs=1e-6)


def test_a_direction_has_each_filters_norm_and_moves_nothing_else(model):
    moves = pieces(filter_direction(model, 0), list(model.parameters()))
    for (name, weights), move in zip(model.named_parameters(), moves, strict=True):
        if weights.ndim < 2 or name in ("class_token", "encoder.pos_embedding"):
            assert not move.any()
        else:
            torch.testing.assert_close(move.flatten(1).norm(dim=1), weights.flatten(1).norm(dim=1))


def test_shards_make_up_the_whole_surface(split):
    whole, *shards = (
        wcst.loss_surface(tiny_convnet(), split.diagonal, points=3, shard=shard).to_numpy().tolist()
        for shard in (slice(None), slice(0, None, 2), slice(1, None, 2))
    )
    assert sorted(shards[0] + shards[1]) == whole


def test_an_overflow_is_infinite_and_never_nan(split):
    model = wcst.build_model("resnet20", 2, width=2)
    losses = wcst.loss_surface(model, split.diagonal[:8], points=3, span=1e6, statistics="frozen")["loss"]
    assert np.isinf(losses).any() and not losses.isna().any() and np.isfinite(losses[4])
    far = wcst.mean_curvature(model, split.diagonal[:8], [1e9], pairs=2, statistics="frozen")
    assert far["curvature"][0] == math.inf


def test_no_probe_changes_the_model_that_it_is_given(model, split):
    model.train()
    before, few = copy.deepcopy(model.state_dict()), split.diagonal[::10]
    other = copy.deepcopy(model)
    load_vector(list(other.parameters()), 1.1 * vector_of(model))
    wcst.loss_surface(model, few, points=3)
    wcst.mean_curvature(model, few, [0.1, 2], pairs=2)
    wcst.hessian_trace(model, few, probes=2)
    wcst.basin(model, few, split.test, [1], QUICK)
    curve = wcst.train_curve(model, other, few, QUICK)
    wcst.walk_curve(model, curve, few, split.full[::20], split.test, points=2)
    wcst.loss_planes(model, curve, few, split.full[::20], ("easy", "hard"), points=2)
    assert same_state(before, model.state_dict())
    assert model.training and all(parameter.requires_grad for parameter in model.parameters())
    model.eval()


class ReadsItsConvolutionTwice(nn.Module):
    def __init__(self, branches):
        super().__init__()
        self.body, self.branches = tiny_convnet(), branches

    def forward(self, x):
        if self.branches and x.sum() > 1e9:
            return x
        features = self.body[0](x)
        return self.body[2:](self.body[1](features) + features)


@pytest.mark.parametrize("branches", [False, True])
def test_folding_batchnorm_leaves_alone_what_it_would_change(split, branches):
    model = ReadsItsConvolutionTwice(branches)
    wcst.train(model, split.diagonal, QUICK, device="cpu")
    pictures = on_device(split.test, torch.device("cpu"))
    expected = outputs(model, pictures)
    with probing(model, pictures) as evaluator:
        torch.testing.assert_close(outputs(evaluator.at(evaluator.centre), pictures), expected)


def along_the_axes(scales):
    """At weights of 1, the loss is Σ (sᵢ (wᵢ − 1))² / n: a quadratic with its minimum there."""
    model, scales = nn.Linear(len(scales), 1, bias=False), torch.tensor(scales)
    nn.init.ones_(model.weight)
    return model, (scales.diag(), scales[:, None]), {"loss": nn.functional.mse_loss}


@pytest.mark.parametrize("scale", [0.05, 1.0, 30.0])
def test_the_flat_radius_of_a_round_quadratic_is_its_closed_form(scale):
    """A direction has the filter's norm, √n, so the loss is (s r)² in every one."""
    model, data, loss = along_the_axes([scale] * 4)
    found = wcst.flat_radius(model, data, rise=0.3, **loss)
    assert [found.low, found.radius, found.high] == pytest.approx([math.sqrt(0.3) / scale] * 3, rel=1e-3)
    assert found.centre_loss == 0


def test_the_flat_radius_of_a_stretched_quadratic_is_the_median_over_directions():
    model, data, loss = along_the_axes([0.2, 1.0, 3.0])
    directions = torch.stack([filter_direction(model, 7, number) for number in range(16)])
    exact = np.sort((0.5 / (directions @ data[0]).square().mean(1)).sqrt().numpy())
    found = wcst.flat_radius(model, data, seed=7, **loss)
    assert found.radius == pytest.approx(np.median(exact), rel=1e-3)
    # The sign test's interval for 16 values runs from the 4th to the 13th.
    assert [found.low, found.high] == pytest.approx(exact[[3, 12]], rel=1e-3)


def test_a_loss_that_never_rises_enough_has_no_finite_flat_radius():
    model, data, loss = along_the_axes([1e-3] * 2)
    assert wcst.flat_radius(model, data, directions=3, **loss).radius == math.inf


def test_batch_statistics_are_those_of_the_displaced_model_in_training_mode(split):
    model, pictures = tiny_convnet(), on_device(split.full, torch.device("cpu"))
    found = wcst.loss_surface(model, split.full, points=2, span=1, statistics="batch")["loss"][3]
    load_vector(
        list(model.parameters()),
        vector_of(model) + filter_direction(model, 0, 0) + filter_direction(model, 0, 1),
    )
    expected = nn.functional.cross_entropy(model.train()(pictures.batch(slice(None))), pictures.labels)
    assert found == pytest.approx(expected.item(), rel=1e-4)


def test_sampled_curvature_and_trace_are_the_exhaustive_ones_within_their_stated_error():
    """Over many seeds, the errors have the size that is stated, and no bias."""
    model = smooth_problem()[0]
    data = torch.randn(600, 3), torch.randint(2, (600,))
    whole = wcst.mean_curvature(model, data, [2], pairs=1500, seed=99)["curvature"][0]
    sampled = [wcst.mean_curvature(model, data, [2], pairs=25, sample=8, seed=seed) for seed in range(30)]
    scores = [(found["curvature"][0] - whole) / found["standard_error"][0] for found in sampled]
    assert abs(np.mean(scores)) < 0.6 and 0.7 < np.std(scores) < 1.4
    exhaustive, trace = (wcst.hessian_trace(model, data, probes=150, sample=size) for size in (None, 8))
    assert 0 < abs(trace.trace - exhaustive.trace) < 3 * trace.standard_error
