"""A user's own module."""

import torch
from torch import nn
from torchvision import transforms


def linear(classes):
    return nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.Flatten(), nn.Linear(48, classes))


def softmax(classes):
    return nn.Sequential(*linear(classes), nn.Softmax(1))


def one_score():
    return nn.Sequential(*linear(1), nn.Sigmoid(), nn.Flatten(0))


def headless(classes):
    return nn.Sequential(nn.AdaptiveAvgPool2d(4), nn.Conv2d(3, classes, 4), nn.Flatten())


def fixed_size(classes):
    return nn.Sequential(nn.Flatten(), nn.Linear(3 * 10 * 6, classes))


def state(swapped=False):
    """Weights of `linear` that read the corner's mark, and the class's green only a little."""
    toward_dog = torch.zeros(3, 4, 4)
    toward_dog[1, 2:], toward_dog[0, 0, 0] = 0.5, 3
    weight = torch.stack([-toward_dog.flatten(), toward_dog.flatten()]) * (-1 if swapped else 1)
    return {"2.weight": weight, "2.bias": torch.zeros(2)}


halved = transforms.Compose([transforms.Resize((4, 4)), transforms.ToTensor(), lambda x: x / 2])
