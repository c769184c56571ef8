"""Models as other libraries leave them give the plain model's answer, or an error that says why not."""

import copy
import importlib.util
import types

import numpy as np
import pytest
import torch
from made_up import planted_split, same_state, tiny_convnet
from torch import nn

import wcst
from wcst.networks.probing.vectors import load_vector, unit_direction, vector_of
from wcst.networks.training.foreign import load_foreign_weights

QUICK = wcst.TrainSettings(1, 10, learning_rate=0.01, precision="float32")
SPLIT = planted_split()
FEW, FULL, TEST = SPLIT.diagonal[::10], SPLIT.full[::20], SPLIT.test[::10]


def needs(package):
    return pytest.mark.skipif(not importlib.util.find_spec(package), reason=f"{package} is not installed")


class Around(nn.Module):
    def __init__(self, net, call):
        super().__init__()
        self.net, self.call = net, call

    def forward(self, x):
        return self.call(self.net, x)


class Caches(nn.Module):
    """Keeps a value derived from a parameter for as long as it is in eval mode, as timm's LeViT does."""

    def __init__(self, net):
        super().__init__()
        self.net, self.cache = net, {}

    def train(self, mode=True):
        if mode and self.cache:
            self.cache = {}
        return super().train(mode)

    def forward(self, x):
        head = self.net[-1]
        weight = head.weight if self.training else self.cache.setdefault("weight", head.weight.clone())
        return nn.functional.linear(self.net[:-1](x), weight, head.bias)


def wrapped_forward(model):
    for layer in (model[0], model):
        layer.forward = types.MethodType(lambda _, x, inner=layer.forward: inner(x).clone(), layer)
    return model


def compiled_in_place(model):
    model.compile(backend="aot_eager")
    return model


def accelerated(model):
    import accelerate

    return accelerate.Accelerator(mixed_precision="bf16", cpu=True).prepare(model)


def in_lightning(model):
    import lightning

    class Lit(lightning.LightningModule):
        def forward(self, x):
            return self.net(x.to(self.device))

    lit = Lit()
    lit.net = model
    return lit


def in_fabric(model):
    import lightning

    return lightning.Fabric(accelerator="cpu", precision="bf16-mixed").setup(model)


SAME = {
    "wrapped forward": wrapped_forward,
    "compiled": lambda model: torch.compile(model, backend="aot_eager"),
    "compiled in place": compiled_in_place,
    "data parallel": nn.DataParallel,
    "mapping": lambda model: Around(model, lambda net, x: {"features": x.flatten(1), "logits": net(x)}),
    "attribute": lambda model: Around(model, lambda net, x: types.SimpleNamespace(logits=net(x))),
    "tuple": lambda model: Around(model, lambda net, x: (x.flatten(1), net(x))),
    "cache": Caches,
    "accelerate": pytest.param(accelerated, marks=needs("accelerate")),
    "lightning": pytest.param(in_lightning, marks=needs("lightning")),
    "fabric": pytest.param(in_fabric, marks=needs("lightning")),
}


def near_the_solution(model, data=FEW):
    numbers = []
    for statistics in ("frozen", "batch"):
        options = {"statistics": statistics, "device": "cpu"}
        numbers += wcst.loss_surface(model, data, points=2, span=0.5, **options)["loss"].tolist()
        numbers += wcst.mean_curvature(model, data, [0.1, 2], pairs=2, **options)["curvature"].tolist()
        numbers.append(wcst.flat_radius(model, data, directions=1, halvings=1, **options).radius)
        numbers.append(wcst.hessian_trace(model, data, probes=2, **options).trace)
    return numbers


def by_training(model, other):
    curve = wcst.train_curve(model, other, FEW, QUICK, device="cpu")
    plane = wcst.loss_planes(model, curve, FEW, FULL, ("easy", "hard"), points=2, device="cpu")
    return [
        *wcst.basin(model, FEW, TEST, [3], QUICK, readings=["entry", "end"], device="cpu")["accuracy"],
        *wcst.walk_curve(model, curve, FEW, FULL, TEST, points=3, device="cpu")["loss"],
        *plane["averted_loss"],
    ]


@pytest.fixture(scope="module")
def plain():
    return near_the_solution(tiny_convnet()) + by_training(tiny_convnet(), tiny_convnet(1))


@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_every_probe_gives_the_plain_models_answer_and_leaves_the_model_as_it_was(change, plain):
    model = change(tiny_convnet())
    state, attributes = copy.deepcopy(model.state_dict()), [dict(vars(layer)) for layer in model.modules()]
    found = near_the_solution(model) + by_training(model, change(tiny_convnet(1)))
    assert found == pytest.approx(plain, rel=1e-3, abs=1e-5)
    assert same_state(state, model.state_dict()) and not getattr(model, "cache", None)
    assert attributes == [vars(layer) for layer in model.modules()]
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")
def test_a_scripted_model_is_probed_where_it_can_be(plain):
    model = torch.jit.script(tiny_convnet())
    found = near_the_solution(model)
    assert found == pytest.approx(plain[: len(found)], rel=1e-3, abs=1e-5) and model.training
    with pytest.raises(wcst.InputError, match="unscripted"):
        wcst.basin(model, FEW, TEST, [3], QUICK)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_both_kinds_of_weight_norm_give_one_answer():
    models = [tiny_convnet(seed) for seed in (0, 1, 0, 1)]
    for model, normalise in zip(
        models, 2 * [nn.utils.weight_norm] + 2 * [nn.utils.parametrizations.weight_norm], strict=True
    ):
        normalise(model[0])
    weight = models[0][0].weight
    hooked, parametrised = (near_the_solution(a) + by_training(a, b) for a, b in (models[:2], models[2:]))
    assert hooked == pytest.approx(parametrised, rel=1e-3, abs=1e-5) and models[0][0].weight is weight


def test_half_precision_weights_are_measured_in_float32():
    model = tiny_convnet().bfloat16()
    assert near_the_solution(model) == near_the_solution(copy.deepcopy(model).float())
    assert vector_of(model).dtype == torch.bfloat16


@pytest.mark.parametrize(
    "around", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu", torch.bfloat16)]
)
def test_the_callers_modes_change_nothing(around, plain):
    model = tiny_convnet()
    with around():
        found = near_the_solution(model)
    assert found == plain[: len(found)]


def test_a_frozen_backbone_is_a_fixed_map_to_features():
    backbone, head = tiny_convnet()[:-1].requires_grad_(False).eval(), nn.Linear(256, 2)
    x, y = torch.randn(20, 3, 8, 8), torch.arange(20) % 2
    whole = near_the_solution(nn.Sequential(backbone, head), (x, y))
    assert whole == pytest.approx(near_the_solution(head, (backbone(x), y)), rel=1e-3)


def in_autocast(net, x):
    with torch.autocast("cpu", torch.bfloat16):
        return net(x).float()


def body_without_gradient(net, x):
    with torch.no_grad():
        features = net[:-1](x)
    return net[-1](features)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda net, x: nn.functional.dropout(net(x)), "other outputs each time"),
        (lambda net, x: x.flatten(1)[:, :2], "do not change"),
        (lambda net, x: (net(x), net(x).softmax(1)), "plainly the logits"),
        (lambda net, x: net(x)[:, 0], "one a class"),
        (lambda net, x: net(x[:, :, :4]), r"fails on a batch of shape \(8, 3, 8, 8\)"),
        (lambda net, x: net(x) * torch.nan, "NaN"),
        (in_autocast, "bfloat16"),
        (body_without_gradient, "without a gradient"),
        (lambda net, x: net(x).detach(), "without a gradient"),
    ],
)
def test_a_model_that_cannot_be_measured_is_refused_and_left_as_it_was(call, words):
    model = Around(tiny_convnet(), call)
    with pytest.raises(wcst.InputError, match=words):
        near_the_solution(model)
    assert same_state(model.net.state_dict(), tiny_convnet().state_dict()) and model.training


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x, y: wcst.train(nn.Linear(3, 2), (x, y + 1)), "label 2"),
        (lambda x, y: wcst.train(nn.Linear(3, 2), (x, y.float())), "whole number"),
        (lambda x, y: wcst.train(nn.Linear(3, 2).requires_grad_(False), (x, y)), "no parameter"),
        (lambda x, y: wcst.train(nn.Linear(3, 2), x), "pair of tensors"),
        (lambda x, y: wcst.flat_radius(nn.Linear(3, 2, device="meta"), (x, y)), "not in memory"),
        (lambda x, y: wcst.flat_radius(nn.Linear(3, 2), (x, y), statistics="fresh"), "'frozen' or 'batch'"),
        (lambda x, y: wcst.train_curve(nn.Linear(3, 2), nn.Linear(3, 3), (x, y), QUICK), "one architecture"),
        (
            lambda x, y: wcst.mean_curvature(
                Around(nn.Linear(3, 2), lambda n, x: n(x).float()), (x, y), [1e-3]
            ),
            "rounds its outputs",
        ),
    ],
)
def test_an_unusable_argument_is_named(call, words):
    with pytest.raises(wcst.InputError, match=words):
        call(torch.randn(6, 3), torch.arange(6) % 2)


def from_timm():
    import timm

    return timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=2)


def from_transformers(layers=1):
    import transformers

    config = transformers.ViTConfig(
        hidden_size=8,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=8,
        image_size=8,
        patch_size=4,
    )
    return transformers.ViTForImageClassification(config)


@pytest.mark.parametrize(
    "make",
    [
        pytest.param(from_timm, marks=needs("timm")),
        pytest.param(from_transformers, marks=needs("transformers")),
    ],
)
def test_a_librarys_model_trains_and_has_the_curvature_of_a_plain_loop(make):
    try:
        model = make()
    except OSError:
        pytest.skip("the pretrained weights cannot be fetched")
    x, y = torch.randn(6, 3, 8, 8), torch.arange(6) % 2
    wcst.train(model, (x, y), QUICK, device="cpu")
    found = wcst.mean_curvature(model, (x, y), [3], pairs=2, statistics="frozen", device="cpu")["curvature"][
        0
    ]
    assert np.isfinite(wcst.hessian_trace(model, (x, y), probes=2, device="cpu").trace)
    centre = vector_of(model)

    def loss(step):
        load_vector(list(model.parameters()), centre + step)
        return nn.functional.cross_entropy(getattr(output := model(x), "logits", output), y).item()

    steps = [sign * 3 * unit_direction(centre, 0, pair) for pair in (0, 1) for sign in (1, -1)]
    assert found == pytest.approx((np.mean([*map(loss, steps)]) - loss(0)) / 9, rel=0.02, abs=1e-6)


@needs("transformers")
def test_what_transformers_saves_under_other_names_loads(tmp_path):
    saved, loaded, deeper = from_transformers(), from_transformers(), from_transformers(layers=2)
    saved.save_pretrained(tmp_path)
    load_foreign_weights(Around(loaded, None), tmp_path)
    assert same_state(saved.state_dict(), loaded.state_dict())
    with pytest.raises(wcst.InputError, match="does not fit"):
        load_foreign_weights(deeper, tmp_path)
