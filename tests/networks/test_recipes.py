"""The methods against shortcuts, each against a loop that is written out, and what a loss can ask for."""

import copy
import itertools

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

import wcst
from wcst.data.splits.part import Part
from wcst.networks.loading.build import freeze_all_but_the_head
from wcst.networks.loading.seeding import seed_python_and_numpy
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.loop import train
from wcst.networks.training.settings import TrainSettings

RECIPES = "wcst.networks.recipes"
DRO = {"function": f"{RECIPES}:GroupDRO", "cue": "tint", "step": 0.5}
COUNT, STEPS, RATE = 24, 4, 0.1


def part(predictivity=0.75):
    labels = np.arange(COUNT) % 2
    tint = np.where(np.arange(COUNT) < predictivity * COUNT, labels, 1 - labels)
    pixels = np.random.default_rng(0).integers(256, size=(COUNT, 4, 4, 3), dtype=np.uint8)
    return Part(pixels, np.full((COUNT, 3), 255), np.stack([labels, tint], 1), labels, ("shape", "tint"), 2)


def linear():
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Linear(48, 2))


def trained(data=None, batch_size=COUNT, checkpoint=None, **settings):
    settings = {"optimizer": "sgd", "learning_rate": RATE, "precision": "float32"} | settings
    train(
        model := linear(),
        data or part(),
        TrainSettings(STEPS, batch_size, **settings),
        device="cpu",
        checkpoint=checkpoint,
    )
    return model[1].weight.detach()


def by_hand(loss):
    """Gradient descent on all images at once, in the loop's order and with its random numbers."""
    model, data = linear(), part()
    torch.manual_seed(0)
    for step in range(STEPS):
        batch = data[np.random.default_rng([0, step]).permutation(COUNT)]
        seed_python_and_numpy(0, step)
        images = torch.tensor(batch.pixels).permute(0, 3, 1, 2) / 127.5 - 1
        model.zero_grad()
        loss(model, images, torch.tensor(batch.labels), torch.tensor(batch.cells[:, 1])).backward()
        for parameter in model.parameters():
            parameter.data -= RATE * parameter.grad
    return model[1].weight.detach()


def decoupled(model, images, labels, _):
    return cross_entropy(model(images), labels) + 0.15 * (model(images) ** 2).mean()


def mixed(model, images, labels, _):
    share, others = torch.distributions.Beta(2.0, 2.0).sample(), torch.randperm(COUNT)
    targets = nn.functional.one_hot(labels).float()
    return cross_entropy(
        model(torch.lerp(images[others], images, share)), torch.lerp(targets[others], targets, share)
    )


def robust():
    weights = torch.ones(4) / 4

    def loss(model, images, labels, tint):
        groups = [(labels == label) & (tint == level) for label in (0, 1) for level in (0, 1)]
        losses = torch.stack([cross_entropy(model(images[rows]), labels[rows]) for rows in groups])
        weights.mul_((0.5 * losses.detach()).exp()).div_(weights.sum())
        return weights.clone() @ losses

    return loss


@pytest.mark.parametrize(
    "recipe, direct",
    [
        ({"function": f"{RECIPES}:spectral_decoupling", "strength": 0.3}, lambda: decoupled),
        ({"function": f"{RECIPES}:mixup", "alpha": 2}, lambda: mixed),
        (DRO, robust),
    ],
)
def test_a_recipe_trains_as_its_formula_does_and_unlike_the_plain_loss(recipe, direct):
    assert torch.allclose(trained(loss=recipe), by_hand(direct()), atol=1e-5)
    assert not torch.allclose(trained(loss=recipe), trained(), atol=1e-3)


class Counting(nn.Module):
    def __init__(self, start):
        super().__init__()
        self.register_buffer("calls", torch.tensor(float(start)))

    def forward(self, logits, labels):
        self.calls += 1
        return cross_entropy(logits, labels) / self.calls.item()


@pytest.mark.parametrize("loss", [DRO, {"function": Counting, "start": 1}])
def test_a_loss_with_a_state_resumes_to_the_bytes_of_an_undisturbed_run(loss, tmp_path):
    def stopping_after(steps):
        calls = itertools.count(1)
        return Checkpoint(tmp_path / "state", "key", stopping=lambda: next(calls) >= steps)

    with pytest.raises(SystemExit):
        trained(batch_size=8, loss=loss, checkpoint=stopping_after(5))
    # Seven steps of the twelve are left, so a run that began again would be stopped.
    resumed = trained(batch_size=8, loss=loss, checkpoint=stopping_after(9))
    assert torch.equal(resumed, trained(batch_size=8, loss=loss))


def test_group_dro_is_refused_where_its_cue_never_misleads():
    with pytest.raises(wcst.InputError, match="predictivity under 1"):
        trained(part(predictivity=1), loss=DRO)
    with pytest.raises(wcst.InputError, match="shape, tint"):
        trained(loss=DRO | {"cue": "color"})


def test_a_loss_gets_what_it_names_and_the_images_as_they_were_augmented():
    seen = []

    def loss(cues, images, logits, scale):
        seen.append((cues, images))
        return scale * cross_entropy(logits, cues["shape"])

    halved = {"function": lambda batch, by: batch / by, "by": 2}
    assert torch.allclose(
        trained(loss={"function": loss, "scale": 1}, augment=halved), trained(augment=halved)
    )
    cues, images = seen[0]
    assert list(cues) == ["shape", "tint"] and (cues["shape"] == cues["tint"]).float().mean() == 0.75
    assert images.shape == (COUNT, 3, 4, 4) and images.abs().max() <= 0.5


def test_an_optimiser_takes_arguments_and_a_wrong_one_is_named():
    own = {"function": "torch.optim:SGD", "lr": RATE}
    assert torch.allclose(trained(optimizer=own), trained(), atol=1e-6)
    with pytest.raises(wcst.InputError, match=r"`loss` \(wcst.networks.recipes:mixup\).*alpah"):
        trained(loss={"function": f"{RECIPES}:mixup", "alpah": 1})


@pytest.mark.parametrize("name", ["ffnet", "resnet20", "vit", "resnet18"])
def test_a_frozen_model_changes_in_its_head_alone(name):
    options = {"ffnet": {"hidden": [8]}, "resnet20": {"width": 2}, "vit": {"width": 6, "depth": 1}}.get(
        name, {}
    )
    freeze_all_but_the_head(model := wcst.build_model(name, 2, image_size=8, **options), 8)
    before = copy.deepcopy(model.state_dict())
    train(model, (torch.randn(8, 3, 8, 8), torch.arange(8) // 6), TrainSettings(1, 8), device="cpu")
    changed = [value for key, value in model.state_dict().items() if not torch.equal(value, before[key])]
    assert [len(value) for value in changed] == [2, 2]
