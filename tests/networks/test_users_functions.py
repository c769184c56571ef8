"""The user's own augmentation, loss and optimiser in the one training loop."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from made_up import planted_split, same_state, tiny_convnet
from torch import nn

from wcst import InputError, TrainSettings, build_model, train
from wcst.networks import recipes
from wcst.networks.training.checkpoint import Checkpoint

SETTINGS = TrainSettings(epochs=2, batch_size=34, precision="float32")


@pytest.fixture(scope="module")
def data():
    return planted_split().diagonal[::2]


def trained(data, checkpoint=None, **choices):
    model = nn.Sequential(build_model("resnet20", 2, width=1), nn.Dropout(0.2))
    history = train(model, data, replace(SETTINGS, **choices), device="cpu", checkpoint=checkpoint)
    return model.state_dict(), history


class WrappingSam(torch.optim.Optimizer):
    """As most published versions are: it reads the gradients before the closure, and holds another."""

    def __init__(self, parameters):
        super().__init__(parameters, {})
        self.inner = torch.optim.Adam(self.param_groups, lr=0.01)
        self.param_groups = self.inner.param_groups
        self.steps = 0

    @torch.no_grad()
    def step(self, closure):
        self.steps += 1
        moves = {each: each.grad * 0.1 / self.steps for each in self.param_groups[0]["params"]}
        for parameter, move in moves.items():
            parameter.data += move
        self.zero_grad()
        closure()
        for parameter, move in moves.items():
            parameter.data -= move
        self.inner.step()


def with_three_generators(batch):
    return batch + 0.1 * (torch.rand(1) + np.random.rand() + random.random())


def lbfgs(parameters):
    return torch.optim.LBFGS(parameters, 0.1, max_iter=2)


def test_an_augmentation_and_a_loss_that_do_what_the_defaults_do_give_the_same_bytes(data):
    own = trained(data, augment=torch.clone, loss="torch.nn.functional:cross_entropy")
    usual = trained(data)
    assert same_state(own[0], usual[0]) and own[1] == usual[1]


def test_an_optimiser_that_does_what_the_default_does_agrees_with_it_to_rounding(data):
    """It gets the weights in another layout, which some processors round differently.

    A rate that is a tenth higher moves a weight by 0.002.
    """
    own, _ = trained(data, optimizer=lambda weights: torch.optim.Adam(weights, fused=True), schedule="cosine")
    usual, _ = trained(data, schedule="cosine")
    torch.testing.assert_close(own, usual, rtol=0, atol=2e-5)


def test_label_smoothing_settles_at_the_smoothed_probability():
    model, pair = nn.Linear(1, 2), (torch.ones(4, 1), torch.zeros(4, dtype=torch.long))
    settings = TrainSettings(150, 4, "sgd", 2.0, precision="float32", loss=recipes.label_smoothing)
    train(model, pair, settings, device="cpu")
    assert model(torch.ones(1, 1)).softmax(1)[0, 0].item() == pytest.approx(0.95, abs=1e-3)


def test_a_sharpness_aware_step_takes_the_gradient_from_uphill():
    """The loss is |w|² / 2, so from w = (3, 4) the gradient at the radius 0.05 is 1.01 w."""
    model = nn.Linear(1, 2, bias=False)
    model.weight.data = torch.tensor([[3.0], [4.0]])
    settings = replace(
        SETTINGS, epochs=1, optimizer=recipes.SharpnessAware, loss=lambda logits, _: logits.square().sum() / 2
    )
    history = train(model, (torch.ones(1, 1), torch.zeros(1, dtype=torch.long)), settings, device="cpu")
    assert model.weight.flatten().tolist() == pytest.approx([3 * (1 - 0.0505), 4 * (1 - 0.0505)])
    assert history.losses == [12.5]


def test_each_call_of_a_closure_meets_the_same_augmented_batch_and_nothing_else_is_augmented(data):
    model, seen = tiny_convnet(), []
    model.register_forward_pre_hook(lambda layer, given: seen.append((layer.training, given[0].clone())))
    settings = replace(SETTINGS, augment=lambda batch: batch + 5 + torch.rand(1), optimizer=WrappingSam)
    train(model, data, settings, device="cpu")
    steps = [batch for training, batch in seen if training]
    assert len(steps) == 2 * 6 and all(map(torch.equal, steps[::2], steps[1::2]))
    assert all((batch.min() >= 4) == training for training, batch in seen)


@pytest.mark.parametrize(
    "choices",
    [
        {"optimizer": recipes.SharpnessAware, "augment": recipes.color_jitter, "schedule": "cosine"},
        {"optimizer": WrappingSam, "augment": with_three_generators, "loss": recipes.label_smoothing},
        {"optimizer": lbfgs},
    ],
    ids=["recipes", "a wrapped optimiser and global generators", "L-BFGS"],
)
def test_a_run_with_the_users_functions_resumes_to_the_same_bytes(tmp_path, data, choices):
    def stopping_after(steps):
        calls = itertools.count(1)
        return Checkpoint(tmp_path / "state", "key", stopping=lambda: next(calls) >= steps)

    for steps in (2, 3):
        with pytest.raises(SystemExit):
            trained(data, stopping_after(steps), **choices)
    # One step of the six is left, so a run that began again would be stopped.
    resumed = trained(data, stopping_after(2), **choices)
    whole = trained(data, **choices)
    assert same_state(resumed[0], whole[0]) and resumed[1] == whole[1]


def test_a_run_whose_optimiser_cannot_be_saved_starts_afresh(tmp_path, data, caplog):
    def holding_a_generator(parameters):
        optimizer = torch.optim.Adam(parameters)
        optimizer.noise = np.random.default_rng(0)
        return optimizer

    with pytest.raises(SystemExit):
        trained(data, Checkpoint(tmp_path / "state", stopping=lambda: True), optimizer=holding_a_generator)
    assert "holds a Generator" in caplog.text and Checkpoint(tmp_path / "state").take_training() is None


def test_the_callers_global_generators_are_left_as_they_were(data):
    before = random.getstate(), np.random.get_state()[1].tolist()
    trained(data, augment=with_three_generators, epochs=1)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"augment": lambda batch: batch[:1]}, r"`augment` .* returns shape \(1, 3, 8, 8\)"),
        ({"augment": lambda batch, labels: batch}, r"`augment` .*TypeError.* augment\(batch\)"),
        ({"loss": lambda logits, labels: logits[:, 0]}, r"`loss` .* the batch's mean"),
        ({"loss": lambda logits, labels: logits.detach().mean()}, r"`loss` .* no gradient"),
        ({"loss": "torch.nn.functional:cross_entropie"}, "Did you mean 'cross_entropy'"),
        ({"optimizer": lambda parameters: None}, r"`optimizer` .* returns a NoneType"),
        ({"optimizer": "adma"}, "optimizer must be one of"),
    ],
)
def test_a_function_that_goes_wrong_is_named(data, choices, words):
    with pytest.raises(InputError, match=words):
        trained(data, **choices)
