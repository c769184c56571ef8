import pytest
import torch
from made_up import planted_split
from torch import nn
from torchvision import transforms
from torchvision.transforms import v2

import wcst
from wcst.networks.training.checkpoint import Checkpoint

ONE_STEP = {"epochs": 1, "batch_size": 500}


def linear():
    torch.manual_seed(0)
    return nn.Sequential(nn.Flatten(), nn.Linear(192, 2))


def trained_on(data, augment):
    model, seen = linear(), []
    model.register_forward_pre_hook(
        lambda _, given: seen.append(given[0].clone()) if model.training else None
    )
    wcst.train(model, data, wcst.TrainSettings(**ONE_STEP, augment=augment), device="cpu")
    return seen[0]


def noise(lowest, highest):
    images = torch.rand(40, 3, 8, 8, generator=torch.Generator().manual_seed(0))
    return lowest + (highest - lowest) * images, torch.arange(40) % 2


@pytest.mark.parametrize("library", [v2, transforms])
@pytest.mark.parametrize("data", [planted_split().diagonal, noise(-1, 1), noise(0, 1), noise(-2.1, 2.6)])
def test_a_transform_that_changes_nothing_keeps_the_dark_half_whatever_the_range(library, data):
    neutral = library.Compose([library.ColorJitter(brightness=(1, 1), contrast=(1, 1))])
    torch.testing.assert_close(trained_on(data, neutral), trained_on(data, None))


def test_a_transform_draws_for_each_image_and_darkens_toward_black():
    white = torch.ones(40, 3, 8, 8).index_fill(3, torch.tensor(0), -1), torch.arange(40) % 2
    seen = trained_on(white, v2.ColorJitter(brightness=(0.1, 0.9)))
    assert len(seen[:, 0, 0, 1].unique()) == 40 and seen[..., 0].eq(-1).all()


def test_a_transform_that_normalises_is_refused():
    with pytest.raises(wcst.InputError, match="Take Normalize out"):
        trained_on(noise(-1, 1), v2.Compose([v2.Normalize([0.5] * 3, [0.5] * 3)]))


@pytest.mark.parametrize(
    "clamping",
    [
        lambda batch: batch.clamp_(0, 1),
        lambda batch: v2.functional.adjust_brightness(batch, 1.1),
        lambda batch: torch.cat([batch[:1].relu(), batch[1:]]),
    ],
)
def test_another_function_that_clamps_is_refused(clamping):
    with pytest.raises(wcst.InputError, match="erases the dark half"):
        trained_on(noise(-1, 1), clamping)


@pytest.mark.parametrize(
    "harmless",
    [
        lambda batch: batch.clamp(-1, 1),
        lambda batch: batch.index_fill(2, torch.arange(6), 0),
        lambda batch: batch.index_fill(0, torch.arange(6), 0),
        lambda batch: -batch,
    ],
)
def test_cutout_and_the_like_are_not_taken_for_a_clamp(harmless):
    assert trained_on(noise(-1, 1), harmless).min() < 0


class Scaling(nn.Sequential):
    def __init__(self, in_place):
        super().__init__(*linear())
        self.in_place = in_place

    def forward(self, batch):
        return super().forward(batch.mul_(2) if self.in_place else 2 * batch)


@pytest.mark.parametrize("optimizer", ["adam", "wcst.networks.recipes:SharpnessAware"])
def test_a_model_that_changes_its_input_in_place_is_trained_and_probed_as_one_that_does_not(optimizer):
    data, found = noise(-1, 1), []
    for model in (Scaling(in_place=True), Scaling(in_place=False)):
        wcst.train(model, data, wcst.TrainSettings(2, 500, optimizer))
        found.append(wcst.loss_surface(model, data, points=2)["loss"].tolist())
    assert found[0] == found[1] and torch.equal(data[0], noise(-1, 1)[0])


class Curriculum:
    calls = 0

    def __call__(self, batch):
        self.calls += 1
        return batch * self.calls


def test_a_run_whose_augment_counts_for_itself_starts_afresh_and_not_from_a_wrong_count(tmp_path, caplog):
    def trained(**checkpoint):
        settings = wcst.TrainSettings(6, 500, augment=Curriculum())
        wcst.train(model := linear(), noise(-1, 1), settings, checkpoint=Checkpoint(**checkpoint))
        return model[1].weight

    for steps in (1, 3):
        looks = iter([False] * (steps - 1) + [True])
        with pytest.raises(SystemExit):
            trained(path=tmp_path / f"state{steps}", stopping=looks.__next__)
        assert torch.equal(trained(path=tmp_path / f"state{steps}"), trained())
    assert "keeps a state of its own" in caplog.text
