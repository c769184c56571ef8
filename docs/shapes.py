"""A model with a shortcut, to try `wcst audit` on: python docs/shapes.py FOLDER

It draws discs and triangles, puts a white tag on 99% of the discs and 1% of the triangles, in the test images
too, and trains a small network on them. FOLDER gets `images/` and `weights.safetensors`.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from safetensors.torch import save_file
from torch import nn

import wcst

SIDE = 64
TAGGED = {"disc": 0.99, "triangle": 0.01}
IMAGES_A_CLASS = {"train": 400, "test": 150}


def net(classes: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(3, 8, 3, stride=2), nn.ReLU(), nn.Conv2d(8, 16, 3, stride=2), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(16 * 15 * 15, classes)),
    )


def drawn(shape: str, random: np.random.Generator) -> Image.Image:
    image = Image.new("RGB", (SIDE, SIDE), tuple(random.integers(40, 110, 3).tolist()))
    pen, color = ImageDraw.Draw(image), tuple(random.integers(120, 240, 3).tolist())
    (x, y), radius = random.integers(30, 46, 2).tolist(), int(random.integers(12, 17))
    if shape == "disc":
        pen.circle((x, y), 0.75 * radius, color)
    else:
        pen.regular_polygon((x, y, radius), 3, int(random.integers(120)), color)
    if random.random() < TAGGED[shape]:
        pen.rectangle((8, 8, 17, 14), "white")
    grain = random.normal(0, 12, (SIDE, SIDE, 1))  # Or each triangle would be a turned copy of the others.
    return Image.fromarray((np.array(image) + grain).clip(0, 255).astype(np.uint8))


def main(folder: Path) -> None:
    random, pixels, labels = np.random.default_rng(0), [], []
    for part, count in IMAGES_A_CLASS.items():
        for label, shape in enumerate(TAGGED):
            (place := folder / "images" / part / shape).mkdir(parents=True, exist_ok=True)
            for number in range(count):
                (image := drawn(shape, random)).save(place / f"{number}.png")
                if part == "train":
                    pixels.append(np.array(image))
                    labels.append(label)
    inputs = torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2) / 127.5 - 1
    torch.manual_seed(0)
    model = net(len(TAGGED))
    wcst.train(model, (inputs, torch.tensor(labels)), wcst.TrainSettings(epochs=5, batch_size=32))
    save_file(
        {name: each.contiguous() for name, each in model.state_dict().items()}, folder / "weights.safetensors"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
