"""What makes the probes cheaper, or lets them fit, must leave their answers as they are."""

import numpy as np
import pytest
import torch
from made_up import planted_split, tiny_convnet
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

import wcst
from wcst.engine.jobs.runner import explain
from wcst.networks.probing.evaluator import probing
from wcst.networks.probing.vectors import gaussian, vector_of
from wcst.networks.training.memory import in_batches
from wcst.networks.training.pictures import on_device


@pytest.fixture(scope="module")
def split():
    return planted_split()


class Cramped(nn.Sequential):
    """Runs out of memory beyond `room` pictures; with `offloadable`, only for what gradients keep."""

    room, offloadable = 10**6, False
    error = torch.OutOfMemoryError("CUDA out of memory")

    def forward(self, x):
        offloaded = torch._C._autograd._top_saved_tensors_default_hooks(False) is not None
        spared = self.offloadable and (offloaded or not torch.is_grad_enabled())
        if len(x) > self.room and not spared:
            FAILURES.append(len(x))
            raise self.error
        return super().forward(x)


FAILURES = []
FROZEN = {"statistics": "frozen", "device": "cpu"}


@pytest.mark.parametrize(
    "measure",
    [
        lambda model, split: list(wcst.unbiased_accuracy(model, split.test).values()),
        lambda model, split: wcst.loss_surface(model, split.diagonal, points=2, **FROZEN)["loss"],
        lambda model, split: wcst.hessian_trace(model, split.diagonal, probes=2, **FROZEN).trace,
        lambda model, split: wcst.hessian_trace(model, split.full, probes=2, sample=90, **FROZEN).trace,
    ],
)
def test_batches_shrink_after_an_out_of_memory_error_with_the_same_result(split, measure):
    model = Cramped(*tiny_convnet())
    expected = measure(model, split)
    model.room, FAILURES[:] = 13, []
    np.testing.assert_allclose(measure(model, split), expected, rtol=1e-5)
    assert FAILURES


def test_batchnorms_batch_is_never_divided(split):
    model, how = Cramped(*tiny_convnet()), {"probes": 2, "statistics": "batch", "device": "cpu"}
    expected = wcst.hessian_trace(model, split.diagonal, **how)
    model.room, model.offloadable, FAILURES[:] = 13, True, []
    assert wcst.hessian_trace(model, split.diagonal, **how) == expected and FAILURES
    model.offloadable = False
    with pytest.raises(wcst.InputError, match=r"jobs_per_gpu.*needs 200 images at once"):
        wcst.hessian_trace(model, split.diagonal, **how)


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        torch.AcceleratorError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
        RuntimeError("GET was unable to find an engine to execute this computation"),
    ],
)
def test_each_error_that_means_a_full_card_shrinks_the_batch_and_ends_in_the_way_out(split, error):
    model = Cramped(*tiny_convnet())
    expected = wcst.unbiased_accuracy(model, split.test)
    model.error, model.room = error, 13
    assert wcst.unbiased_accuracy(model, split.test) == expected
    with pytest.raises(RuntimeError) as in_training:
        wcst.train(model, split.diagonal)
    assert "jobs_per_gpu" in explain(in_training.value)
    model.room = 0
    with pytest.raises(wcst.InputError, match=r"jobs_per_gpu.*Not even one"):
        wcst.unbiased_accuracy(model, split.test)


def test_another_error_is_not_taken_for_a_full_card():
    def work(rows):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    with pytest.raises(RuntimeError, match="illegal"):
        list(in_batches(5, 1024, work))


def test_a_point_loads_with_one_operator_and_keeps_the_weights_layout(split):
    model, called = wcst.build_model("resnet20", 2, image_size=8, width=2), []

    class Counting(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), named=None):
            called.append(operator)
            return operator(*arguments, **named or {})

    with probing(model, on_device(split.diagonal, torch.device("cpu")), statistics="batch") as evaluator:
        point = gaussian(evaluator.centre, 1)
        with Counting():
            moved = evaluator.at(point)
        assert len(called) == 1 and torch.equal(vector_of(moved), point)
        assert moved[0][0].weight.is_contiguous(memory_format=torch.channels_last)


def test_a_layer_that_replaces_its_weights_data_still_follows_each_point(split):
    class Replacing(nn.Sequential):
        def forward(self, x):
            self[0].weight.data = self[0].weight.data.clone()  # As a constraint on its norm would.
            return super().forward(x)

    found = [
        wcst.loss_surface(m, split.diagonal, points=3) for m in (Replacing(*tiny_convnet()), tiny_convnet())
    ]
    np.testing.assert_allclose(*(each["loss"] for each in found), rtol=1e-4)


@pytest.mark.parametrize("statistics", ["frozen", "batch"])
def test_a_surface_in_bfloat16_is_close_to_the_one_in_float32(split, statistics):
    exact, rough = (
        wcst.loss_surface(tiny_convnet(), split.diagonal, points=3, statistics=statistics, precision=each)[
            "loss"
        ]
        for each in ("float32", "bfloat16")
    )
    assert 1e-6 < (abs(rough - exact) / exact).max() < 0.02
