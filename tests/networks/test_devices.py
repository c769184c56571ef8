import contextlib

import numpy as np
import pytest
import torch
from made_up import planted_split, same_state
from torch._subclasses.fake_tensor import FakeTensorMode

import wcst
from wcst.experiments.surface.measure import filter_direction
from wcst.networks import cards
from wcst.networks.probing.vectors import load_vector, unit_direction, vector_of
from wcst.networks.training import inference, loop
from wcst.networks.training.arithmetic import arithmetic
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.device import cards_to_use, choose_device, find_device
from wcst.networks.training.inference import outputs, recompute_statistics
from wcst.networks.training.optimizers import make_optimizer
from wcst.networks.training.pictures import on_device

SMALL = {
    "ffnet": {"hidden": [8]},
    "resnet20": {"width": 2},
    "vit": {"patch": 4, "width": 12, "depth": 1, "mlp": 8},
}
STRICT = wcst.TrainSettings(2, 100, precision="float32")
THREE_CARDS = """
from unittest.mock import Mock

cuda = Mock(device_count=lambda: 3, mem_get_info=lambda card: (int(card[-1]) * 10**9, 0))
nn, version = Mock(), Mock()
device = str

def ones(_, device):
    if device == "cuda:1":
        raise RuntimeError("no kernel image is available")
    return Mock()
"""
OLD, BUSY = "no kernel image is available", "device(s) is/are busy or unavailable"


def small(name, seed=0):
    return wcst.build_model(name, 2, image_size=8, seed=seed, **SMALL[name])


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
def test_a_gpu_that_cannot_be_used_is_an_error_with_the_way_out():
    with pytest.raises(wcst.InputError, match=r"cannot use its GPU.*device: cpu"):
        choose_device("cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine's GPU works")
@pytest.mark.parametrize(
    ("kind", "hidden", "warns"),
    [("0x030200", None, True), ("0x030200", "", False), ("0x040300", None, False)],
)
def test_a_card_without_a_usable_driver_is_not_passed_over_in_silence(
    card, caplog, monkeypatch, kind, hidden, warns
):
    (card / "class").write_text(f"{kind}\n")
    if hidden is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", hidden)
    assert choose_device("cpu").type == "cpu" and not caplog.text
    assert choose_device().type == "cpu"
    assert ("the machine has a GPU" in caplog.text and "CUDA 12.6" in caplog.text) == warns


@pytest.mark.parametrize(
    ("said", "falls_back"),
    [
        ("CUDA error: no kernel image is available for execution on the device", True),  # A V100's.
        ("CUDA error: CUDA-capable device(s) is/are busy or unavailable", False),
        ("Cannot re-initialize CUDA in forked subprocess.", False),
    ],
)
def test_auto_leaves_a_card_for_the_cpu_only_if_this_torch_can_never_use_it(
    card, monkeypatch, caplog, said, falls_back
):
    def fail(*_, **__):
        raise RuntimeError(said)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    if falls_back:
        assert choose_device().type == "cpu" and "CUDA 12.6" in caplog.text
    else:
        with pytest.raises(wcst.InputError, match=r"jobs_per_gpu|compute.fork"):
            choose_device()


def test_jobs_that_run_at_once_are_spread_over_the_cards(monkeypatch):
    monkeypatch.setattr(cards, "usable_cards", lambda: {"cuda:0": 8000, "cuda:2": 8000})
    sharing = cards.CardSharing()
    with sharing.least_busy() as first:
        with sharing.least_busy() as second, sharing.least_busy() as third:
            assert (first, second, third) == ("cuda:0", "cuda:2", "cuda:0")
        with sharing.least_busy() as later:
            assert later == "cuda:2"


def test_the_usable_cards_are_torch_s_whichever_driver_shows_them(monkeypatch, tmp_path):
    (tmp_path / "torch.py").write_text(THREE_CARDS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(cards, "_DEVICES", tmp_path / "no devices")
    monkeypatch.setattr(cards, "_DRIVER_FILES", [tmp_path / "dxg"])
    assert cards.usable_cards.__wrapped__() == {}
    (tmp_path / "dxg").touch()
    assert cards.usable_cards.__wrapped__() == {"cuda:0": 0, "cuda:2": 2000}
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert cards.usable_cards.__wrapped__() == {}


@pytest.mark.parametrize(
    ("said", "planned", "taken"),
    [
        ([OLD, None], ["cuda:1"], "cuda:1"),
        ([BUSY, None], ["cuda:1"], "cuda:1"),
        ([OLD, BUSY], ["cuda:1"], None),
        ([OLD, OLD], [], "cpu"),
    ],
)
def test_a_job_takes_the_cpu_only_where_the_planner_finds_no_card(card, monkeypatch, said, planned, taken):
    def ones(_, device):
        if error := said[torch.device(device).index or 0]:
            raise RuntimeError(error)
        return torch.zeros(1)

    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(said))
    monkeypatch.setattr(torch, "ones", ones)
    assert cards_to_use() == planned
    assert find_device().device == (taken and torch.device(taken))


@pytest.mark.gpu
def test_a_real_card_is_found():
    assert cards.usable_cards()["cuda:0"] > 0


@pytest.mark.parametrize(
    "choice",
    [
        "pass",
        "backends.fp32_precision = 'tf32'",
        "backends.cudnn.conv.fp32_precision = 'ieee'; backends.cuda.matmul.fp32_precision = 'tf32'",
        "torch.set_float32_matmul_precision('medium'); backends.cudnn.allow_tf32 = False",
    ],
)
def test_the_callers_tf32_flags_are_overruled_within_a_block_and_come_back(choice):
    backends = torch.backends
    switches = [backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn, backends.mkldnn.matmul]

    def flags():
        older = []
        for read in (lambda: backends.cudnn.allow_tf32, torch.get_float32_matmul_precision):
            with contextlib.suppress(RuntimeError):
                older.append(read())
        return [switch.fp32_precision for switch in switches] + older

    try:
        with arithmetic():  # To undo the choice.
            backends.cudnn.allow_tf32 = True
            exec(choice)
            before = flags()
            with arithmetic():
                assert flags() == [*["ieee"] * 4, False, "highest"]
            assert flags() == before
    finally:
        backends.fp32_precision = "none"


def test_an_operator_without_a_deterministic_kernel_does_not_stop_strict_training(caplog):
    """On a GPU that is the gradient of AlexNet's and VGG's pooling; a CPU has `put_`."""
    model = small("ffnet")

    def with_put(gradient):
        return gradient.clone().put_(torch.tensor([0]), gradient.flatten()[:1])

    model[-1].weight.register_hook(with_put)
    with pytest.warns(UserWarning, match="put_"):
        history = wcst.train(model, planted_split().diagonal, STRICT, device="cpu")
    assert history.losses[1] < history.losses[0] and "no deterministic kernel" in caplog.text
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.skipif(not torch.version.cuda, reason="fake CUDA tensors need a CUDA build of torch")
@pytest.mark.parametrize("name", SMALL)
def test_with_fake_cuda_tensors_nothing_is_left_on_the_cpu(name, monkeypatch):
    """Fake tensors refuse to mix devices as real ones do. They cannot run backward without a driver."""
    model, data, cuda = small(name), planted_split().diagonal, torch.device("cuda", 0)

    def backward(_):
        for parameter in model.parameters():
            parameter.grad = torch.zeros_like(parameter)

    monkeypatch.setattr(torch.Tensor, "backward", backward)
    monkeypatch.setattr(inference, "_permutation", inference._permutation.__wrapped__)  # Cache no fake.
    with FakeTensorMode(allow_non_fake_inputs=True):
        state = {
            key: torch.empty(v.shape, dtype=v.dtype, device=cuda) for key, v in model.state_dict().items()
        }
        model.load_state_dict(state, assign=True)
        pictures = on_device(data, cuda)
        run = loop._Run(model, pictures, STRICT, 0, Checkpoint())
        run.take_step(run.batches(0)[0], run.gradients)
        recompute_statistics(model, pictures)
        moved = vector_of(model) + filter_direction(model, 0) + unit_direction(vector_of(model), 0)
        load_vector(list(model.parameters()), moved)
        assert {run.totals.device, outputs(model, pictures).device, moved.device} == {cuda}
        with pytest.raises(RuntimeError, match="device"):
            moved + torch.ones(len(moved))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16, torch.complex64])
@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_an_optimiser_steps_whatever_the_parameters_type(optimizer, dtype):
    weights = torch.nn.Parameter(torch.zeros(2, dtype=dtype))
    weights.grad = torch.ones_like(weights)
    make_optimizer([weights], wcst.TrainSettings(optimizer=optimizer, learning_rate=0.5)).step()
    assert weights.real.tolist() == pytest.approx([-0.5, -0.5], rel=0.01)


@pytest.mark.gpu
@pytest.mark.parametrize("name", SMALL)
def test_strict_training_on_a_gpu_repeats_and_matches_the_cpu(name):
    data, models = planted_split().diagonal, [small(name) for _ in range(3)]
    losses = [
        wcst.train(m, data, STRICT, device=d).losses
        for m, d in zip(models, ("cuda", "cuda", "cpu"), strict=True)
    ]
    assert same_state(models[0].state_dict(), models[1].state_dict())
    assert losses[0] == pytest.approx(losses[2], rel=1e-2)


@pytest.mark.gpu
@pytest.mark.parametrize("name", SMALL)
def test_probes_on_a_gpu_match_the_cpu(name):
    split, model = planted_split(), small(name)
    wcst.train(model, split.diagonal, STRICT, device="cpu")

    def measured(device):
        surface = wcst.loss_surface(model, split.diagonal, points=3, span=0.2, device=device)
        curvature = wcst.mean_curvature(model, split.diagonal, [0.1, 3], pairs=2, device=device)
        trace = wcst.hessian_trace(model, split.diagonal, probes=2, device=device)
        return [*surface["loss"], *curvature["curvature"], trace.trace]

    np.testing.assert_allclose(measured("cuda"), measured("cpu"), rtol=1e-2, atol=1e-5)


def test_cross_entropy_is_taken_in_float32_when_the_model_runs_in_bfloat16(monkeypatch):
    """The CPU's autocast would see to that, and CUDA's would not."""
    seen, cross_entropy = set(), torch.nn.functional.cross_entropy

    def watched(logits, labels, *_):
        seen.add((logits.dtype, torch.is_autocast_enabled("cpu")))
        return cross_entropy(logits, labels)

    monkeypatch.setattr(torch.nn.functional, "cross_entropy", watched)
    data, rough = planted_split().diagonal, wcst.TrainSettings(1, 100, precision="bfloat16")
    for loss in (None, watched):
        wcst.train(small("ffnet"), data, rough, loss=loss, device="cpu")
    assert seen == {(torch.float32, False)}


@pytest.mark.parametrize("width", [1, 2, 6])
def test_every_parameter_that_a_probe_gives_to_a_layer_is_aligned_as_cudnn_needs(width):
    data, offsets = planted_split().diagonal[::10], set()
    first, second = (wcst.build_model("resnet20", 2, image_size=8, seed=seed, width=width) for seed in (0, 1))
    for layer in first.modules():
        layer.register_forward_pre_hook(
            lambda layer, _: offsets.update(each.data_ptr() % 16 for each in layer.parameters(recurse=False))
        )
    wcst.loss_surface(first, data, points=2, device="cpu")
    wcst.train_curve(first, second, data, STRICT, device="cpu")
    assert offsets == {0}
