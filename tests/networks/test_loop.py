import copy
import itertools
from dataclasses import replace

import pytest
import torch
from made_up import planted_split, same_state, tiny_convnet
from torch import nn
from torch.optim import lr_scheduler

import wcst
from wcst import DivergedError, TrainSettings, build_model, train
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.inference import recompute_statistics
from wcst.networks.training.pictures import on_device

SETTINGS = TrainSettings(epochs=3, batch_size=64)
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def data():
    return planted_split().diagonal


def after(steps):
    calls = itertools.count(1)
    return lambda: next(calls) >= steps


def test_pixels_reach_the_model_in_the_range_from_minus_1_to_1(data):
    expected = torch.from_numpy(data.rgb()).permute(0, 3, 1, 2) / 127.5 - 1
    torch.testing.assert_close(on_device(data, CPU).batch(slice(None)), expected)


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_loop_does_what_a_plain_one_does(data, optimizer):
    x, y = on_device(data, CPU).batch(slice(None)), torch.tensor(data.labels)
    ours, plain = (build_model("ffnet", 2, image_size=8, hidden=[8]).double() for _ in range(2))
    settings = TrainSettings(5, len(y), optimizer, 0.01, 0.9, 1e-3, "float32")
    train(ours, (x.double(), y), settings, device="cpu")
    extra = {"momentum": 0.9} if optimizer == "sgd" else {}
    step = {"adam": torch.optim.Adam, "sgd": torch.optim.SGD}[optimizer](
        plain.parameters(), 0.01, weight_decay=1e-3, **extra
    )
    for _ in range(5):
        step.zero_grad()
        nn.functional.cross_entropy(plain(x.double()), y).backward()
        step.step()
    torch.testing.assert_close(ours.state_dict(), plain.state_dict())


def test_the_same_seed_gives_the_same_bytes(data):
    models = [tiny_convnet() for _ in range(3)]
    for model, seed in zip(models, (1, 1, 2), strict=True):
        train(model, data, SETTINGS, seed=seed, device="cpu")
    first, again, other = (model.state_dict() for model in models)
    assert same_state(first, again) and not same_state(first, other)


def test_statistics_are_those_of_the_training_data(data):
    model = tiny_convnet()
    recompute_statistics(model, data)
    features = model[0](on_device(data, CPU).batch(slice(None)))
    torch.testing.assert_close(model[1].running_mean, features.mean((0, 2, 3)))
    torch.testing.assert_close(model[1].running_var, features.var((0, 2, 3)))


def test_training_stops_under_the_error_threshold(data):
    history = train(tiny_convnet(), data, replace(SETTINGS, epochs=50, stop_below_error=0.01))
    assert len(history.losses) < 10


def test_a_loss_that_turns_nan_is_an_error(data):
    model = build_model("ffnet", 2, image_size=8, hidden=[8, 8])
    with pytest.raises(DivergedError, match="learning_rate"):
        train(model, data, replace(SETTINGS, optimizer="sgd", learning_rate=1e30))


@pytest.mark.parametrize(
    ("optimizer", "precision"), [("adam", "float32"), ("sgd", "float32"), ("adam", "bfloat16")]
)
def test_a_run_stopped_again_and_again_ends_as_an_undisturbed_one(tmp_path, data, optimizer, precision):
    settings = replace(SETTINGS, optimizer=optimizer, momentum=0.9, precision=precision)

    def run(checkpoint=None):
        model = nn.Sequential(nn.Dropout(0.2), build_model("resnet20", 2, width=1))
        history = train(
            model, data[::2], settings, device="cpu", watch=lambda epoch: epoch, checkpoint=checkpoint
        )
        return model.state_dict(), history

    for steps in (1, 1, 3):
        with pytest.raises(SystemExit):
            run(Checkpoint(tmp_path / "state", "key", stopping=after(steps)))
    # One step of the six is left, so a run that began again would be stopped.
    (resumed, history), (whole, expected) = (
        run(Checkpoint(tmp_path / "state", "key", stopping=after(2))),
        run(),
    )
    assert same_state(resumed, whole) and history == expected


@pytest.mark.parametrize(
    ("key", "cut", "measured", "words"),
    [
        ("key", 0, [2, 3], ""),
        ("other", 0, [0, 1, 2, 3], "other settings"),
        ("key", 5, [0, 1, 2, 3], "damaged"),
    ],
)
def test_a_sweep_resumes_only_from_its_own_whole_state(tmp_path, caplog, key, cut, measured, words):
    path, seen = tmp_path / "state", []
    with pytest.raises(SystemExit):
        Checkpoint(path, "key", stopping=after(2)).sweep(range(4), lambda n: n / 3)
    path.write_bytes(path.read_bytes()[: -cut or None])
    assert Checkpoint(path, key).sweep(range(4), lambda n: seen.append(n) or n / 3) == [
        n / 3 for n in range(4)
    ]
    assert seen == measured and words in caplog.text


def test_a_decaying_rate_falls_in_a_straight_line_to_zero():
    """The loss has slope 1, so the weight moves by the sum of the rates: 0.1 × (6 + 5 + … + 1) / 6."""
    model, pair = nn.Linear(1, 2, bias=False), (torch.ones(4, 1), torch.zeros(4, dtype=torch.long))
    start = model.weight[0, 0].item()
    settings = TrainSettings(3, 2, "sgd", 0.1, precision="float32", schedule="linear")
    train(model, pair, settings, loss=lambda logits, labels, rows: logits[:, 0].mean())
    assert start - model.weight[0, 0].item() == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("choice", "reference"),
    [
        ({"schedule": "cosine"}, lambda o: lr_scheduler.CosineAnnealingLR(o, 12)),
        (
            {"schedule": "step", "step_epochs": 2, "step_factor": 0.5},
            lambda o: lr_scheduler.StepLR(o, 4, 0.5),
        ),
        (
            {"schedule": "cosine", "warmup_epochs": 2},
            lambda o: lr_scheduler.SequentialLR(
                o, [lr_scheduler.LinearLR(o, 1 / 4, total_iters=3), lr_scheduler.CosineAnnealingLR(o, 8)], [4]
            ),
        ),
    ],
)
def test_adamw_on_a_schedule_moves_the_weights_as_torchs_own_does(choice, reference):
    ours, x, y = nn.Linear(1, 2), torch.ones(4, 1), torch.zeros(4, dtype=torch.long)
    theirs = copy.deepcopy(ours)
    scheduler = reference(optimizer := torch.optim.AdamW(theirs.parameters(), 0.1, weight_decay=0.5))
    for _ in range(12):
        optimizer.zero_grad()
        nn.functional.cross_entropy(theirs(x), y).backward()
        optimizer.step()
        scheduler.step()
    settings = TrainSettings(6, 2, "adamw", 0.1, weight_decay=0.5, precision="float32", **choice)
    train(ours, (x, y), settings, device="cpu")
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_only_a_run_that_has_stalled_is_given_up():
    x, settings = torch.tensor([[1.0], [-1.0]] * 2), TrainSettings(60, 4, learning_rate=0.2, patience=10)
    settings = replace(settings, precision="float32")
    learnable, contradictory = torch.tensor([0, 1, 0, 1]), torch.tensor([0, 0, 1, 1])
    torch.manual_seed(0)
    assert len(train(nn.Linear(1, 2), (x, learnable), settings).losses) == 60
    assert 10 < len(train(nn.Linear(1, 2), (x, contradictory), settings).losses) < 25


def test_each_batchs_loss_is_taken_before_the_model_learns_from_it(data):
    model = build_model("ffnet", 2, image_size=8, hidden=[8])
    x, y = on_device(data, CPU).batch(slice(None)), torch.tensor(data.labels)
    before = nn.functional.cross_entropy(model(x), y, reduction="sum").item()
    steps = train(model, data, TrainSettings(2, len(y), precision="float32"), device="cpu").steps
    assert steps[0] == (len(y), pytest.approx(before)) and steps[1][1] < before


def test_checking_every_few_steps_stops_inside_an_epoch_and_before_the_first_step(data):
    model, settings = tiny_convnet(), TrainSettings(5, 4, stop_below_error=0.01, check_every=3)
    steps = len(train(model, data, settings).steps)
    assert 0 < steps < len(data) / 4 and steps % 3 == 0
    assert not train(model, data, settings).steps


@pytest.mark.parametrize("mode", [False, True])
def test_a_frozen_backbone_stays_as_it_is_and_the_heads_statistics_move(data, mode):
    backbone, head = tiny_convnet().requires_grad_(False).train(mode), nn.BatchNorm1d(2)
    before = {name: value.clone() for name, value in backbone.state_dict().items()}
    train(nn.Sequential(backbone, head), data, SETTINGS, device="cpu")
    assert same_state(before, backbone.state_dict()) and head.running_mean.any()


@pytest.mark.parametrize("most", [1, 2, 3])
def test_a_run_stops_after_its_most_steps_wherever_in_an_epoch_that_is(most):
    model = wcst.build_model("ffnet", 2, image_size=8, hidden=[8])
    history = wcst.train(model, planted_split().diagonal, wcst.TrainSettings(5, 100, most_steps=most))
    assert len(history.steps) == most
