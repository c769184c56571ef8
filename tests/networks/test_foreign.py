"""Checkpoints as trainers save them."""

import argparse
import collections
import pathlib

import numpy as np
import pytest
import safetensors.torch
import torch
from made_up import same_state, tiny_convnet
from torch import nn

from wcst import InputError
from wcst.networks.training.foreign import load_foreign_weights

WANTED, OTHER = tiny_convnet(1).state_dict(), tiny_convnet(2).state_dict()


def prefixed(prefix, state=WANTED):
    return {prefix + name: value for name, value in state.items()}


class Hyperparameters(dict):
    pass


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


SAVED = {
    "plain": WANTED,
    "data parallel": prefixed("module."),
    "compiled inside a wrapper": {"net": prefixed("module._orig_mod.")},
    "nested under any names": {"run": {"weights": WANTED}, "step": torch.tensor(3)},
    "in a list": [WANTED, {"state": {0: {"exp_avg": torch.ones(2)}}}],
    "beside a loss's weights": {"state_dict": prefixed("model.") | {"criterion.weight": torch.ones(2)}},
    "beside a moving average": {"model_ema": OTHER, "state_dict_ema": OTHER, "weights": WANTED},
    "without the count of batches": {name: value for name, value in WANTED.items() if "tracked" not in name},
    "beside objects": {
        "model": WANTED,
        "args": argparse.Namespace(out=pathlib.Path("runs"), rate=0.1),
        "best": np.float64(0.9),
        "random": np.random.RandomState(0).get_state(),
        "hyper_parameters": Hyperparameters(width=4, depth=2),
        "history": collections.defaultdict(list, loss=[1.0]),
    },
}


@pytest.mark.parametrize("name", SAVED)
def test_weights_load_however_they_were_wrapped(name, tmp_path):
    torch.save(SAVED[name], tmp_path / "last.ckpt")
    load_foreign_weights(model := tiny_convnet(), tmp_path / "last.ckpt")
    assert same_state(model.state_dict(), WANTED)


def test_plain_weights_load_into_a_wrapped_model(tmp_path):
    torch.save(WANTED, tmp_path / "w.pt", _use_new_zipfile_serialization=False)
    load_foreign_weights(nn.ModuleDict({"net": nn.DataParallel(model := tiny_convnet())}), tmp_path / "w.pt")
    assert same_state(model.cpu().state_dict(), WANTED)


def test_a_folder_of_safetensors_restores_tied_weights(tmp_path):
    saved, loaded = (nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 2)) for _ in range(2))
    for model in (saved, loaded):
        model[1].weight = model[0].weight
    safetensors.torch.save_model(saved, tmp_path / "model.safetensors")
    load_foreign_weights(loaded, tmp_path)
    assert same_state(loaded.state_dict(), saved.state_dict())


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    torch.save({"model": WANTED, "extra": Touches(tmp_path / "ran")}, tmp_path / "w.pt")
    load_foreign_weights(model := tiny_convnet(), tmp_path / "w.pt")
    assert same_state(model.state_dict(), WANTED) and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (WANTED | {"4.bias": torch.ones(5)}, r"does not fit.*4\.bias"),
        ({name: value for name, value in WANTED.items() if name != "0.bias"}, r"lacks 0\.bias"),
        (WANTED | {"6.weight": torch.ones(2, 2)}, r"also has 6\.weight"),
        ({"student": WANTED, "teacher": OTHER}, r"several.*student.*teacher"),
        (tiny_convnet(), r"state_dict\(\)"),
        (torch.ones(3), r"state_dict\(\)"),
    ],
)
def test_weights_that_are_not_plainly_the_models_are_refused(saved, words, tmp_path):
    torch.save(saved, tmp_path / "w.pt")
    with pytest.raises(InputError, match=words):
        load_foreign_weights(tiny_convnet(), tmp_path / "w.pt")


@pytest.mark.parametrize("name", ["w.pt", "w.safetensors"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.5])
def test_a_file_that_is_cut_off_is_named(name, kept, tmp_path):
    (torch.save if name == "w.pt" else safetensors.torch.save_file)(WANTED, path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name} is cut off"):
        load_foreign_weights(tiny_convnet(), path)
