"""CUDA graphs change no result."""

import random
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest
import torch
import torchvision
from made_up import planted_split, same_state
from torch import nn

import wcst
from wcst.networks.training import graphs
from wcst.networks.training.checkpoint import Checkpoint

SMALL = {
    "ffnet": {"hidden": [8]},
    "resnet20": {"width": 2},
    "vit": {"patch": 4, "width": 12, "depth": 1, "mlp": 8},
}
# 200 pictures make batches of two sizes, and the rate changes with every step.
STRICT = wcst.TrainSettings(3, 30, precision="float32", schedule="cosine", warmup_epochs=1)


def small(name, seed=0):
    if name == "dropout":
        torch.manual_seed(seed)
        return nn.Sequential(nn.Flatten(), nn.Dropout(0.5), nn.Linear(192, 2))
    return wcst.build_model(name, 2, image_size=8, seed=seed, **SMALL[name])


class Flipping(nn.Module):
    def forward(self, x):
        return x.flip(-1) if self.training and random.random() < 0.5 else x


@pytest.fixture
def replays(monkeypatch):
    """Turns graphs on, and gives a list that grows by one with every replay."""
    seen, usual = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: (seen.append(1), usual(graph)))
    wcst.use_graphs(True)
    yield seen
    wcst.use_graphs(False)


def both_ways(work):
    found = []
    for wanted in (False, True):
        wcst.use_graphs(wanted)
        found.append(work())
    return found


def test_only_models_whose_python_has_no_say_are_replayed():
    assert all(graphs.can_replay(small(name)) for name in [*SMALL, "dropout"])
    assert graphs.can_replay(torchvision.models.resnet18())
    hooked, wrapped, clipped = (small("ffnet") for _ in range(3))
    hooked[1].register_forward_hook(lambda *_: None)
    wrapped.forward = lambda x: x
    clipped[1].weight.register_hook(lambda gradient: gradient)
    assert not any(map(graphs.can_replay, [hooked, wrapped, clipped, nn.Sequential(Flipping())]))


def test_tensors_that_a_sweep_has_yet_to_read_are_saved_when_it_is_stopped(tmp_path):
    measured = []

    def square(number):
        measured.append(number)
        return torch.tensor([number, number**2])

    with pytest.raises(SystemExit):
        Checkpoint(tmp_path / "state", stopping=lambda: len(measured) == 70).sweep(range(150), square)
    found = Checkpoint(tmp_path / "state").sweep(range(150), square)
    assert measured == list(range(150)) and found == [[number, number**2] for number in range(150)]


def test_a_probe_reads_its_losses_back_many_at_a_time(monkeypatch):
    """On a GPU each of these calls waits for it; a new permutation has to be copied there."""
    model, data, calls = small("resnet20"), planted_split().diagonal, []

    def counted(usual):
        return lambda *arguments, **named: calls.append(1) or usual(*arguments, **named)

    def count(probe):
        calls.clear()
        probe()
        return len(calls)

    for owner, name in ((torch.Tensor, "item"), (torch.Tensor, "tolist"), (torch, "randperm")):
        monkeypatch.setattr(owner, name, counted(getattr(owner, name)))
    surfaces = [count(partial(wcst.loss_surface, model, data, points=n, device="cpu")) for n in (2, 2, 8)]
    assert surfaces[1] == surfaces[2]
    curvature = partial(wcst.mean_curvature, model, data, pairs=2, sample=64, device="cpu")
    curvatures = [count(partial(curvature, range(1, 1 + radii))) for radii in (1, 1, 20)]
    assert curvatures[1] == curvatures[2]


@pytest.mark.gpu
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
@pytest.mark.parametrize("name", [*SMALL, "dropout"])
def test_training_gives_the_same_bytes_with_graphs_as_without(name, optimizer, replays):
    data, settings = planted_split().diagonal, replace(STRICT, optimizer=optimizer, momentum=0.9)

    def trained():
        model = small(name)
        history = wcst.train(
            model, data, settings, watch=lambda _: wcst.unbiased_accuracy(model.cuda(), data)
        )
        return model.state_dict(), history

    (plain, expected), (replayed, found) = both_ways(trained)
    assert same_state(plain, replayed) and found == expected
    assert len(replays) == len(found.steps) - 2  # Each size of batch is rehearsed once.


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["resnet20", "dropout"])
def test_a_stopped_run_with_graphs_resumes_to_the_same_bytes(name, tmp_path, replays):
    data, whole, resumed = planted_split().diagonal, small(name), small(name)
    with pytest.raises(SystemExit):
        stopped = Checkpoint(tmp_path / "state", stopping=lambda: len(replays) == 8)
        wcst.train(small(name), data, STRICT, checkpoint=stopped)
    wcst.train(resumed, data, STRICT, checkpoint=Checkpoint(tmp_path / "state"))
    wcst.train(whole, data, STRICT)
    assert same_state(whole.state_dict(), resumed.state_dict())


@pytest.mark.gpu
@pytest.mark.parametrize("statistics", ["batch", "frozen"])
@pytest.mark.parametrize("name", SMALL)
def test_the_probes_give_the_same_numbers_with_graphs_as_without(name, statistics, replays):
    split, first, second = planted_split(), small(name), small(name, 1)
    data, cues = split.diagonal, ("easy", "hard")

    def measured():
        curve = wcst.train_curve(first, second, data, STRICT)
        return [
            pd.DataFrame(curve.bend.cpu()),
            wcst.loss_surface(first, data, points=3, statistics=statistics),
            wcst.loss_surface(first, data, points=3, statistics=statistics, precision="bfloat16"),
            wcst.mean_curvature(first, data, [0.1, 3, 9], pairs=3, sample=64, statistics=statistics),
            pd.DataFrame([vars(wcst.flat_radius(first, data, directions=2, statistics=statistics))]),
            wcst.loss_planes(first, curve, data, split.full, cues, points=3),
            wcst.basin(first, data, split.test, [0, 5], STRICT, readings=["entry", "end"]),
        ]

    for plain, replayed in zip(*both_ways(measured), strict=True):
        pd.testing.assert_frame_equal(plain, replayed, check_exact=True)
    assert len(replays) > 80


@pytest.mark.gpu
def test_what_python_decides_in_a_step_is_never_frozen(replays):
    data, calls = planted_split().diagonal, []

    def counted(logits, labels, _):
        calls.append(1)
        return nn.functional.cross_entropy(logits, labels)

    steps = wcst.train(small("ffnet"), data, STRICT, loss=counted).steps
    wcst.train(nn.Sequential(Flipping(), small("ffnet")), data, STRICT)
    # This BatchNorm reads its count of batches back from the GPU.
    wcst.train(nn.Sequential(nn.BatchNorm2d(3, momentum=None), small("ffnet")), data, STRICT)
    assert len(calls) == len(steps) and not replays


@pytest.mark.gpu
def test_a_surface_s_points_do_not_each_wait_for_the_gpu():
    model, data, waits = small("resnet20"), planted_split().diagonal, []
    for points in (2, 2, 8):
        with graphs.counting_waits() as places:
            wcst.loss_surface(model, data, points=points, statistics="batch")
        waits.append(len(places))
    assert 0 < waits[1] == waits[2]


@pytest.mark.gpu
def test_one_run_after_another_takes_no_more_of_the_gpu(replays):
    data, reserved = planted_split().diagonal, []
    for _ in range(6):
        wcst.train(small("resnet20"), data, STRICT)
        reserved.append(torch.cuda.memory_reserved())
    assert replays and reserved[-1] <= reserved[1]
