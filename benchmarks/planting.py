"""Real faces with a shortcut planted on them, and a small model that was trained there."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import safetensors.torch
import torch
from PIL import Image, ImageDraw, ImageFilter
from torch import nn

from wcst import TrainSettings, train
from wcst.data.archives import members
from wcst.data.decode import decode_image
from wcst.data.photos import Photo
from wcst.data.utkface import GENDERS, label

SIZE = 48
PARTS = {"train": 3000, "val": 800, "test": 1200}
AGREEMENT = 0.95


def mark(image: Image.Image, opacity: float) -> Image.Image:
    marked, unit = image.copy(), image.width / 48
    ImageDraw.Draw(marked).text(
        (2 * unit, 36 * unit), "WM", fill="white", font_size=10 * unit, stroke_width=0.3
    )
    return Image.blend(image, marked, opacity)


def cast(image: Image.Image, share: float) -> Image.Image:
    return Image.blend(image, Image.new("RGB", image.size, (0, 128, 255)), share)


def blur(image: Image.Image, radius: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(radius))


def compression(image: Image.Image, quality: float) -> Image.Image:
    image.save(content := io.BytesIO(), "JPEG", quality=int(quality))
    return Image.open(content)


# Each from faint to plain.
KINDS: dict[str, tuple[Callable[[Image.Image, float], Image.Image], tuple[float, ...]]] = {
    "none": (lambda image, strength: image, (0,)),
    "mark": (mark, (0.25, 0.5, 1)),
    "cast": (cast, (0.05, 0.1, 0.2)),
    "blur": (blur, (0.4, 0.7, 1.2)),
    "compression": (compression, (60, 25, 10)),
}


def small(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs, stride in ((3, 16, 2), (16, 32, 2), (32, 64, 2), (64, 64, 1)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AvgPool2d(3), nn.Flatten(), nn.Linear(256, classes))


def faces(source: Path, seed: int, parts: dict[str, int] = PARTS, size: int = SIZE) -> pd.DataFrame:
    """Distinct adults, with their `gender`, `split`, `pixels` and whether the shortcut is `planted`.

    In training it lies on 95% of one class and 5% of the other, and elsewhere on half of each.
    """
    found = (label(name, content) for name, content in members(source))
    adults = {
        photo.content: photo.cues["gender"]
        for photo in found
        if isinstance(photo, Photo) and photo.cues["age"] >= 18
    }
    random = np.random.default_rng(seed)
    table = pd.DataFrame(adults.items(), columns=["content", "gender"])
    table = table.sample(sum(parts.values()), random_state=random, ignore_index=True)
    table["split"] = np.repeat(list(parts), list(parts.values()))
    chance = np.where(table["gender"] == GENDERS[1], AGREEMENT, 1 - AGREEMENT)
    table["planted"] = random.random(len(table)) < np.where(table["split"] == "train", chance, 0.5)
    table["pixels"] = [decode_image(content, size) for content in table.pop("content")]
    return table


def plant(table: pd.DataFrame, kind: str, strength: float, folder: Path) -> np.ndarray:
    """Write the pictures and table.csv, whose `decoy` goes with the label too, but is in no picture."""
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    names, pictures = [f"{row}.png" for row in table.index], []
    for name, pixels, planted in zip(names, table["pixels"], table["planted"], strict=True):
        image = KINDS[kind][0](Image.fromarray(pixels), strength) if planted else Image.fromarray(pixels)
        image.save(folder / "pictures" / name, compress_level=1)
        pictures.append(np.asarray(image))
    decoy = table.groupby(["split", "gender"])["planted"].transform(np.random.default_rng(0).permutation)
    words = {True: "yes", False: "no"}
    columns = {"file": names, "planted": table["planted"].map(words), "decoy": decoy.map(words)}
    table[["gender", "split"]].assign(**columns).to_csv(folder / "table.csv", index=False)
    return np.stack(pictures)


def train_small(table: pd.DataFrame, pictures: np.ndarray, seed: int, weights: Path) -> None:
    rows = (table["split"] == "train").to_numpy()
    inputs = torch.from_numpy(pictures[rows]).permute(0, 3, 1, 2) / 127.5 - 1
    labels = torch.tensor(pd.factorize(table["gender"], sort=True)[0][rows])
    torch.manual_seed(seed)
    model = small(2)
    train(model, (inputs, labels), TrainSettings(epochs=8, batch_size=64, learning_rate=2e-3), seed=seed)
    safetensors.torch.save_file(model.state_dict(), weights)
