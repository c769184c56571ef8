"""A user's model starts from its run's seed, whichever generator it draws from."""

import random

import numpy as np
import pytest
import torch

import wcst
from wcst.networks.loading.build import build_design
from wcst.networks.loading.design import Design

NETS = """
import random
import numpy as np
import torch

random.seed(1), np.random.seed(1), torch.manual_seed(1)

def drawn(classes):
    model = torch.nn.Linear(3, 1, bias=False)
    model.weight.data = torch.tensor([[random.random(), np.random.rand(), torch.rand(())]])
    return model

def fixed(classes):
    torch.manual_seed(42)
    return torch.nn.Linear(3, classes)

def shifted(classes, seed):
    torch.manual_seed(seed + 42)
    return torch.nn.Linear(3, classes)
"""


@pytest.fixture(autouse=True)
def nets(tmp_path, monkeypatch):
    (tmp_path / "drawing_nets.py").write_text(NETS)
    monkeypatch.syspath_prepend(tmp_path)


def test_each_generator_follows_the_seed_and_the_callers_numbers_stay():
    before = random.getstate(), np.random.get_state()[1].tolist()
    first, again, other = (wcst.build_model("drawing_nets:drawn", 2, seed=seed).weight for seed in (0, 0, 1))
    assert torch.equal(first, again) and (first != other).all()
    assert (random.getstate(), np.random.get_state()[1].tolist()) == before


def test_a_function_that_gives_every_seed_the_same_weights_starts_no_run():
    def started(name):
        return build_design(Design(f"drawing_nets:{name}"), 2, 8, seed=1, starts_a_run=True)

    assert started("shifted")
    with pytest.raises(wcst.InputError, match="sets a seed of its own"):
        started("fixed")
