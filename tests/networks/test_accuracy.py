import itertools

import numpy as np
import pytest
from torch import nn

from wcst import InputError, Part, unbiased_accuracy
from wcst.networks.training.accuracy import accuracy_of, prediction_counts


class Reads(nn.Module):
    """Row k of a picture is a one-hot code of cue k's class."""

    def __init__(self, cue):
        super().__init__()
        self.cue = cue

    def forward(self, x):
        return x[:, 0, self.cue]


def grid(classes, cues, unequal):
    cells = np.array(list(itertools.product(range(classes), repeat=cues)))
    cells = cells.repeat(np.random.default_rng(0).integers(1, 30, len(cells)) if unequal else 2, axis=0)
    pixels = 255 * np.eye(classes, dtype=np.uint8)[cells][..., None]
    return Part(
        pixels, np.full((len(cells), 3), 255, np.uint8), cells, cells[:, 0], tuple("abcd"[:cues]), classes
    )


@pytest.mark.parametrize("unequal", [False, True])
@pytest.mark.parametrize(("classes", "cues"), [(2, 2), (2, 3), (3, 4)])
def test_a_model_that_reads_one_cue_scores_chance_on_the_others(classes, cues, unequal):
    test = grid(classes, cues, unequal)
    for k, cue in enumerate(test.cues):
        expected = dict.fromkeys(test.cues, 1 / classes) | {"diagonal": 1, cue: 1}
        assert unbiased_accuracy(Reads(k), test) == pytest.approx(expected)


def test_every_accuracy_follows_from_the_counts():
    test = grid(3, 2, unequal=True)
    predicted = np.random.default_rng(1).integers(3, size=len(test))
    counts = prediction_counts(test, predicted)
    shares = counts["pictures"] / counts.groupby(["a", "b"])["pictures"].transform("sum")
    expected = {cue: shares[counts["predicted"] == counts[cue]].sum() / 9 for cue in "ab"}
    expected["diagonal"] = (
        shares[(counts["predicted"] == counts["a"]) & (counts["a"] == counts["b"])].sum() / 3
    )
    assert accuracy_of(test, predicted) == pytest.approx(expected)


def test_a_model_with_other_classes_is_refused():
    with pytest.raises(InputError, match="one output a class"):
        unbiased_accuracy(nn.Flatten(), grid(2, 2, False))
