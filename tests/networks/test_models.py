import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from made_up import same_state
from torch import nn
from torchvision.models import VisionTransformer

from wcst import InputError, build_model
from wcst.networks.models.resnet20 import Quadrants
from wcst.networks.models.vit import build as build_vit


@pytest.mark.parametrize(("width", "count"), [(1, 1230), (2, 4565), (4, 17_559), (16, 272_595)])
def test_resnet20_has_the_papers_parameter_counts(width, count):
    assert sum(p.numel() for p in build_model("resnet20", 3, width=width).parameters()) == count


@pytest.mark.long
def test_resnet20_trains_at_every_width_and_the_process_exits_cleanly():
    code = """
import torch, wcst
data = torch.randn(16, 3, 64, 64), torch.arange(16) % 3
for width in (1, 2, 4, 8, 16):
    settings = wcst.TrainSettings(2, 8, precision="float32")
    wcst.train(wcst.build_model("resnet20", 3, width=width), data, settings, device="cpu")
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("side", [2, 3, 4, 7, 16])
def test_the_pooling_is_adaptive_average_pooling(side):
    x = torch.randn(2, 3, side, side)
    torch.testing.assert_close(Quadrants()(x), nn.AdaptiveAvgPool2d(2)(x))


def test_ffnet_and_vit_have_the_papers_sizes():
    with torch.device("meta"):
        ffnet, vit = build_model("ffnet", 3), build_model("vit", 3)
    assert [layer.out_features for layer in ffnet if isinstance(layer, nn.Linear)] == [
        4096,
        2048,
        600,
        300,
        100,
        3,
    ]
    assert (vit.patch_size, vit.hidden_dim, len(vit.encoder.layers), vit.mlp_dim) == (8, 192, 12, 768)


def test_the_seed_sets_the_weights_and_leaves_the_callers_random_state():
    before = torch.get_rng_state()
    first, again, other = (build_model("resnet20", 2, seed=seed, width=1).state_dict() for seed in (1, 1, 2))
    assert same_state(first, again) and not same_state(first, other)
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("name", ["resnet18", "squeezenet1_1"])
def test_a_pretrained_torchvision_model_keeps_its_body_and_gets_a_new_head(name, tmp_path, monkeypatch):
    import torchvision

    state = torchvision.models.get_model(name).state_dict()
    (tmp_path / "hub/checkpoints").mkdir(parents=True)
    url = torchvision.models.get_model_weights(name).DEFAULT.url
    torch.save(state, tmp_path / "hub/checkpoints" / url.rpartition("/")[2])
    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    model = build_model("zoo", 3, image_size=32, network=name, pretrained=True).eval()
    assert torch.equal(next(model.parameters()), next(iter(state.values())))
    assert model(torch.zeros(2, 3, 32, 32)).shape == (2, 3)


def test_a_torchvision_model_that_needs_larger_pictures_says_so():
    with pytest.raises(InputError, match="image_size"):
        build_model("zoo", 2, image_size=8, network="squeezenet1_1")


@pytest.mark.parametrize(
    ("net", "expected"),
    [
        (lambda n: nn.Linear(1, n), 3),
        (lambda width=7, classes=9: nn.Linear(width, classes), 3),
        (lambda width=7: nn.Linear(1, width), 7),
        (lambda **more: nn.Linear(1, 5 + len(more)), 5),
    ],
)
def test_the_number_of_classes_goes_only_where_it_is_meant(monkeypatch, net, expected):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(net=net))
    assert build_model("custom", 3, function="mine:net").out_features == expected


WRAPPERS = """
import torch, wcst

torch.manual_seed(42)

def plain(classes):
    return wcst.build_model("ffnet", classes, image_size=8, hidden=[4])

def passing_on(classes, seed=0):
    return wcst.build_model("ffnet", classes, image_size=8, hidden=[4], seed=seed)

def twins(classes):
    return torch.nn.ModuleList([plain(classes), plain(classes)])
"""


@pytest.mark.parametrize("function", ["plain", "passing_on", "twins"])
def test_a_function_that_wraps_build_model_follows_the_runs_seed(function, tmp_path, monkeypatch):
    def built(seed):
        monkeypatch.delitem(sys.modules, "wrappers", raising=False)  # Each job imports it afresh.
        return build_model("custom", 2, seed=seed, function=f"wrappers:{function}")

    (tmp_path / "wrappers.py").write_text(WRAPPERS)
    monkeypatch.syspath_prepend(tmp_path)
    first, again, second = (built(seed).state_dict() for seed in (1, 1, 2))
    assert same_state(first, again) and not any(torch.equal(first[name], second[name]) for name in first)
    if function == "twins":
        assert not torch.equal(first["0.1.weight"], first["1.1.weight"])
    alone = (sys.modules["wrappers"].plain(2).state_dict() for _ in range(2))
    assert same_state(*alone)


@pytest.mark.parametrize("depth", [1, 3])
def test_the_vit_is_torchvisions_in_its_first_weights_their_names_its_outputs_and_its_gradients(depth):
    torch.manual_seed(0)
    theirs = VisionTransformer(16, 4, depth, 3, 12, 8, num_classes=3).double()
    torch.manual_seed(0)
    ours = build_vit(3, 16, patch=4, width=12, depth=depth, heads=3, mlp=8).double()
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert all(map(torch.equal, ours.parameters(), theirs.parameters()))

    ours.load_state_dict({name: torch.randn_like(value) for name, value in theirs.state_dict().items()})
    theirs.load_state_dict(ours.state_dict())
    images, found = torch.randn(5, 3, 16, 16).double(), []
    for model in (ours, theirs):
        logits = model(images)
        found.append([logits, *torch.autograd.grad(logits.square().sum(), list(model.parameters()))])
    torch.testing.assert_close(*found)
