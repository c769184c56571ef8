"""Models and loaders as people have them, through `wcst.audit_model`."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import (
    DataLoader,
    IterableDataset,
    RandomSampler,
    TensorDataset,
    WeightedRandomSampler,
    default_collate,
)

import wcst
from wcst.auditing.model import quicker
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.order import likely_order

LABELS = torch.arange(120) // 60
SITE = np.arange(120) % 2
NOISE = 0.05 * torch.rand(120, 3, 12, 12, generator=torch.Generator().manual_seed(0))
PICTURES = 0.25 + 0.45 * LABELS[:, None, None, None] + NOISE
PAIRS = TensorDataset(PICTURES, LABELS)


def bright(batch):
    return 8 * (batch.mean((1, 2, 3)) - 0.5)


def network():
    """It says the second class for bright pictures, but only in eval mode."""
    model = nn.Sequential(
        nn.Conv2d(3, 2, 1),
        nn.BatchNorm2d(2),
        nn.Dropout(0.9),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(2, 2),
    )
    weights = {"0.weight": torch.ones(2, 3, 1, 1), "0.bias": torch.full([2], -1.5), "5.bias": torch.zeros(2)}
    model.load_state_dict(weights | {"5.weight": torch.tensor([[-1.0, -1], [1, 1]])}, strict=False)
    return model


def scored(model, data=PAIRS, **more):
    found = wcst.audit_model(model, data, edits=[], **more)
    return found.rows, found.accuracy


@pytest.mark.parametrize(
    "ending",
    [
        lambda score: (score, score[:, None].expand(-1, 8) * torch.arange(8.0, 0, -1)),
        lambda score: {"features": score[:, None].expand(-1, 8), "out": torch.stack([-score, score], 1)},
        lambda score: (torch.stack([-score, score], 1), -score.abs()),
        lambda score: [torch.stack([-score, score], 1).numpy()],
    ],
)
def test_the_logits_are_told_from_what_comes_beside_them(ending):
    assert scored(lambda batch: ending(bright(batch))) == (120, 1)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_probabilities_of_16_bits_are_not_taken_for_logits(dtype):
    """As logits, no two numbers under 1 would reach the threshold."""

    def model(batch):
        return torch.stack([-bright(batch), bright(batch)], 1).softmax(1).to(dtype)

    assert scored(model, threshold=0.9) == (120, 1)


@pytest.mark.parametrize("around", [lambda model: model.forward, lambda model: lambda batch: model(batch)])
def test_a_function_around_a_model_in_train_mode_leaves_it_as_it_was(around):
    model = network()
    assert scored(around(model)) == (120, 1)
    assert model[1].num_batches_tracked == 0 and all(layer.training for layer in model.modules())


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "deployed",
    [
        lambda model: torch.export.export(model, (PICTURES[:7],)),
        lambda model: torch.jit.freeze(torch.jit.script(model)),
        lambda model: lambda batch: model(batch.view(1, 3, 12, 12)).numpy(),
    ],
    ids=["exported for batches of 7", "frozen", "one at a time"],
)
def test_a_deployed_model(deployed):
    assert scored(deployed(network().eval())) == (120, 1)


def test_a_model_that_was_exported_in_train_mode_is_refused_and_keeps_its_statistics():
    model = torch.export.export(network(), (PICTURES[:8],)).module()
    with pytest.raises(wcst.InputError, match="after eval"):
        scored(model)
    assert not model.get_buffer("1.running_mean").any()


@pytest.mark.parametrize(
    "how, rows",
    [
        ({"sampler": WeightedRandomSampler([0] * 20 + [1] * 100, 50)}, 100),
        ({"sampler": RandomSampler(PAIRS, replacement=True)}, 120),
        ({"shuffle": True, "batch_size": 7, "drop_last": True}, 120),
        ({"shuffle": True, "batch_size": None}, 120),
        ({"sampler": range(119, 9, -1)}, 110),
    ],
)
def test_each_item_is_read_once_and_meets_its_cue(how, rows):
    data = TensorDataset(PICTURES + 0.5 * torch.tensor(SITE)[:, None, None, None], LABELS)
    found = wcst.audit_model(bright, DataLoader(data, **how), {"site": SITE}, edits=[])
    assert found.rows == rows and ("sampler takes" in " ".join(found.notes)) == (rows < 120)
    assert found.groups.query("`class` == '0'").set_index("level")["accuracy"].to_dict() == {"0": 1, "1": 0}


class OpenedByWorkers(torch.utils.data.Dataset):
    """Its item 7 is damaged."""

    def __len__(self):
        return 120

    def __getitem__(self, index):
        return {"image": None if index == 7 else self.pictures[index], "label": LABELS[index]}


def open_it(_):
    torch.utils.data.get_worker_info().dataset.pictures = PICTURES


def without_damaged(items):
    return default_collate([item for item in items if item["image"] is not None])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_loader_keeps_its_workers_and_its_collate_fn():
    loader = DataLoader(
        OpenedByWorkers(), 8, True, num_workers=1, worker_init_fn=open_it, collate_fn=without_damaged
    )
    found = wcst.audit_model(bright, loader, {"late": np.arange(120) >= 60}, edits=["blur"])
    assert (found.rows, found.accuracy, len(found.edits)) == (119, 1, 1)
    assert sorted(found.groups["rows"]) == [0, 0, 59, 60]


def test_cues_are_refused_only_for_a_stream_whose_order_changes():
    class Stream(IterableDataset):
        def __init__(self, order):
            self.order = order

        def __iter__(self):
            return (PAIRS[index] for index in self.order(120))

    shuffled = Stream(np.random.default_rng(0).permutation)
    assert scored(bright, shuffled) == scored(bright, Stream(range), cues={"site": SITE}) == (120, 1)
    with pytest.raises(wcst.InputError, match="order that changes"):
        scored(bright, shuffled, cues={"site": SITE})


def test_nan_is_no_label():
    labels = torch.stack([LABELS, LABELS], 1).float()
    labels[:6, 1] = torch.nan
    found = wcst.audit_model(
        lambda batch: bright(batch)[:, None].repeat(1, 2), TensorDataset(PICTURES, labels), edits=[]
    )
    assert [(each.rows, each.accuracy) for each in found.labels.values()] == [(120, 1), (114, 1)]
    assert scored(bright, TensorDataset(PICTURES, labels[:, 1])) == (114, 1)


def test_an_order_must_mend_rows_that_it_was_not_found_on():
    random, names = np.random.default_rng(0), [str(name) for name in range(300)]
    for rows_a_class in (1, 2, 3):
        labels = np.arange(300).repeat(rows_a_class)
        said = np.where(random.random(len(labels)) < 0.6, labels, random.permutation(labels))
        assert likely_order(Coded(labels, names), Coded(said, names)) is None
    assert (
        likely_order(Coded(labels, names), Coded((said + 1) % 300, names))[1:] == np.arange(299)
    ).mean() > 0.8


def test_training_data_without_cues_gives_a_remedy_and_no_false_opportunity(tmp_path):
    """The model reads the red of the site, where green tells the class."""
    random = torch.Generator().manual_seed(0)
    label, site = torch.randint(2, (2, 900), generator=random)
    site[600:] = label[600:]
    colours = torch.stack([site, label, 0 * label], 1)[:, :, None, None]
    pictures = 0.2 + 0.5 * colours + 0.1 * torch.rand(900, 3, 8, 8, generator=random)
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 1))
    model[2].load_state_dict({"weight": torch.tensor([[8.0, 2, 0]]), "bias": torch.tensor([-5.0])})
    test, train = (TensorDataset(pictures[rows], label[rows]) for rows in (slice(600), slice(600, None)))
    assert wcst.audit_model(model, test, {"site": site[:600]}, edits=[]).mended is None

    found = wcst.audit_model(model, test, {"site": site[:600]}, train=train, edits=[], tried=["last_layer"])
    assert (found.status, found.rows, len(found.groups)) == ("shortcut", 600, 4)
    assert "training_rows" not in found.groups and model[2].weight[0, 0] == 8
    model.load_state_dict(found.mended)
    assert scored(model, test) == (600, 1)
    page = found.report(tmp_path / "report.html").read_text("utf-8")
    assert "load_state_dict(found.mended)" in page and "<th>opportunity" not in page


@pytest.mark.parametrize("offset, is_screened_roughly", [(0, True), (1000, False)])
def test_edits_are_screened_in_bfloat16_only_if_it_agrees_and_are_measured_in_float32(
    monkeypatch, offset, is_screened_roughly
):
    """Beside an offset of 1000, bfloat16 cannot tell a dark picture from a bright one."""
    model, types = network().eval(), []
    model[0].bias.data += offset
    model[5].bias.data += offset * torch.tensor([2.0, -2])
    model[5].register_forward_hook(lambda layer, inputs, output: types.extend([output.dtype] * len(output)))
    exact = wcst.audit_model(model, PAIRS, edits=["colour"])
    monkeypatch.setattr(quicker, "resolve_precision", lambda *_: "bfloat16")
    types.clear()
    found = wcst.audit_model(model, PAIRS, edits=["colour"])
    assert found.edits["flips"].tolist() == exact.edits["flips"].tolist() == [1]
    assert (types.count(torch.bfloat16) > 24) == is_screened_roughly
    assert set(types[-2 * found.edits["pictures"].item() :]) == {torch.float32}
