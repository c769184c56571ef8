import math

import pytest
import torch
from made_up import planted_split, same_state
from torch import nn

import wcst
from wcst.networks.models.resnet20 import Block
from wcst.networks.training import compiling
from wcst.networks.training.checkpoint import Checkpoint
from wcst.networks.training.pictures import Pictures

FOUR_STEPS = wcst.TrainSettings(2, 100, "sgd", 0.01, precision="float32")


def one_block():
    torch.manual_seed(0)
    return nn.Sequential(Block(3, 3, stride=1), nn.Flatten(), nn.Linear(192, 2))


def trained(**how):
    wcst.train(model := one_block(), planted_split().diagonal, FOUR_STEPS, device="cpu", **how)
    return model.state_dict()


@pytest.fixture
def after_one_step(monkeypatch):
    """The weights of a plain run. Later runs are compiled from their second step."""
    plain = trained()
    monkeypatch.setattr(compiling, "WORK_BEFORE_COMPILING", 100 * 3 * 8**2)
    torch.compiler.reset()
    return plain


@pytest.mark.long
def test_a_compiled_run_agrees_with_a_plain_one_and_resumes_to_its_own_bytes(
    after_one_step, tmp_path, caplog
):
    caplog.set_level("INFO")
    whole, looks = trained(), iter([False, True])
    torch.testing.assert_close(whole, after_one_step, rtol=1e-3, atol=1e-5)
    assert not same_state(whole, after_one_step) and "without torch.compile" not in caplog.text
    with pytest.raises(SystemExit):
        trained(checkpoint=Checkpoint(tmp_path / "state", stopping=lambda: next(looks)))
    assert same_state(trained(checkpoint=Checkpoint(tmp_path / "state")), whole)


def test_without_a_compiler_the_run_is_the_plain_one(after_one_step, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "wcst")
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    with torch._inductor.config.patch({"cpp.cxx": ("no-such-compiler",)}):
        assert same_state(trained(), after_one_step)
    assert caplog.text.count("goes on without torch.compile") == 1


def test_only_a_resnet_of_known_layers_is_compiled_and_a_narrow_one_later():
    def images_before(model):
        return compiling.images_before_compiling(model, Pictures(torch.empty(1, 3, 64, 64), torch.empty(1)))

    wide, narrow, hooked = (wcst.build_model("resnet20", 3, width=width) for width in (16, 1, 16))
    hooked.register_forward_hook(print)
    assert (images_before(wide), images_before(narrow)) == (25_000, 400_000)
    assert images_before(hooked) == images_before(wcst.build_model("vit", 3, depth=1)) == math.inf
