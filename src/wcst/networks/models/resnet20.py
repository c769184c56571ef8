"""ResNet20 (He et al., 2016) at any width."""

import torch
from torch import Tensor, nn


def _convolution(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.first = _convolution(inputs, outputs, 3, stride)
        self.second = _convolution(outputs, outputs, 3)
        self.shortcut = _convolution(inputs, outputs, 1) if stride > 1 else None

    def forward(self, x: Tensor) -> Tensor:
        residual = self.second(self.first(x).relu_())
        if self.shortcut is not None:
            # The same as a stride of 2, whose backward pass corrupts the heap on a CPU at small widths.
            x = self.shortcut(x[:, :, ::2, ::2])
        return residual.add_(x).relu_()


class Quadrants(nn.Module):
    """Average pooling to 2×2. AdaptiveAvgPool2d is the same, but has no deterministic gradient on CUDA."""

    def forward(self, x: Tensor) -> Tensor:
        stride = x.shape[-1] // 2
        return nn.functional.avg_pool2d(x, x.shape[-1] - stride, stride)


def build(classes: int, image_size: int, width: int = 16) -> nn.Module:
    blocks, inputs = [], width
    for outputs in (width, 2 * width, 4 * width):
        for _ in range(3):
            blocks.append(Block(inputs, outputs, stride=outputs // inputs))
            inputs = outputs
    stem = [_convolution(3, width, 3), nn.ReLU(inplace=True)]
    model = nn.Sequential(*stem, *blocks, Quadrants(), nn.Flatten(), nn.Linear(4 * inputs, classes))
    return model.to(memory_format=torch.channels_last)
