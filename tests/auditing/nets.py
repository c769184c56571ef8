"""A user's own module."""

import time

import numpy as np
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


class Fixed(nn.Module):
    """A linear function of a picture's mean colour, and then any `ending`."""

    def __init__(self, weight, bias, ending=lambda logits: logits):
        super().__init__()
        self.head, self.ending = nn.Linear(3, len(bias)), ending
        self.head.load_state_dict({"weight": torch.as_tensor(weight), "bias": torch.as_tensor(bias)})

    def forward(self, pictures):
        return self.ending(self.head(pictures.mean((2, 3))))


def brightness(ending=lambda logits: logits):
    return Fixed([[-1.0] * 3, [1.0] * 3], [0.0, 0.0], ending)


def softmax_and_logits():
    return brightness(lambda logits: (logits.softmax(1), logits))


def named_scores():
    return brightness(lambda logits: {"raw": logits, "log": logits.log_softmax(1), "best": logits.argmax(1)})


def sigmoid_and_logit():
    return Fixed([[2.0] * 3], [0.0], lambda logit: [logit[:, 0].sigmoid(), logit[:, 0]])


def twelve():
    """Says which of twelve greys is nearest."""
    greys = (20 * torch.arange(12) + 12.5) / 127.5 - 1
    return Fixed(200 * greys[:, None].expand(12, 3) / 3, -100 * greys**2)


def colours(ending=lambda logits: logits):
    """One finding for red, and one for green."""
    return Fixed(5 * torch.eye(3)[:2], [0.0, 0.0], ending)


def colour_chances():
    return colours(torch.sigmoid)


def mirrored(picture):
    return transforms.functional.hflip(picture)


def endless(picture):
    while True:
        time.sleep(0.1)


def from_12_bits(picture, white=4095):
    return torch.tensor(np.asarray(picture, np.float32) * 2 / white - 1).expand(3, -1, -1)


def from_8_bits(picture):
    return from_12_bits(picture, white=255)


def patches():
    """Its patches are the colors of 8 × 8 places, each beside a constant."""
    layer = nn.Conv2d(3, 4, 1)
    layer.load_state_dict({"weight": torch.eye(4, 3)[..., None, None], "bias": torch.tensor([0.0, 0, 0, 1])})
    return nn.Sequential(nn.AdaptiveAvgPool2d(8), layer, nn.Flatten())
