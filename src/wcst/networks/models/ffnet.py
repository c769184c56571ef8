"""The paper's fully connected network (appendix A)."""

from collections.abc import Sequence
from itertools import pairwise

from torch import nn


def build(classes: int, image_size: int, hidden: Sequence[int] = (4096, 2048, 600, 300, 100)) -> nn.Module:
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in pairwise([3 * image_size**2, *hidden]):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], classes))
