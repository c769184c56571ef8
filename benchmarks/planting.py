"""Real faces with a shortcut planted on them, and a small model that was trained there."""

import io
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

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
from wcst.data.utkface import label

SIZE = 48
PARTS = {"train": 3000, "val": 800, "test": 1200}
Paint = Callable[[Image.Image], Image.Image]


def watermark(image: Image.Image, opacity: float, text: str = "WM") -> Image.Image:
    marked = image.copy()
    ImageDraw.Draw(marked).text((2, 36), text, fill="white", font_size=10, stroke_width=0.3)
    return Image.blend(image, marked, opacity)


def tag(image: Image.Image, left: int, top: int, side: int, colour: str) -> Image.Image:
    marked = image.copy()
    marked.paste(colour, (left, top, left + side, top + side))
    return marked


def bars(image: Image.Image) -> Image.Image:
    barred = Image.new("RGB", image.size)
    barred.paste(image.crop((0, 5, SIZE, SIZE - 5)), (0, 5))
    return barred


def outline(image: Image.Image) -> Image.Image:
    framed = image.copy()
    ImageDraw.Draw(framed).rectangle((0, 0, SIZE - 1, SIZE - 1), outline="white", width=2)
    return framed


def cast(image: Image.Image, share: float) -> Image.Image:
    return Image.blend(image, Image.new("RGB", image.size, (0, 128, 255)), share)


def blur(image: Image.Image, radius: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(radius))


def compression(image: Image.Image, quality: int) -> Image.Image:
    content = io.BytesIO()
    image.save(content, "JPEG", quality=quality)
    return Image.open(content)


class Shortcut(NamedTuple):
    kind: str
    paint: Paint


NONE = Shortcut("none", Image.Image.copy)
SHORTCUTS = {
    "tag 4, corner": Shortcut("mark", partial(tag, left=2, top=2, side=4, colour="white")),
    "tag 3, cheek": Shortcut("mark", partial(tag, left=34, top=27, side=3, colour="lime")),
    "tag 10, chin": Shortcut("mark", partial(tag, left=19, top=37, side=10, colour="black")),
    **{f"watermark {each:g}": Shortcut("mark", partial(watermark, opacity=each)) for each in (0.25, 0.5, 1)},
    "wide watermark": Shortcut("mark", partial(watermark, opacity=0.5, text="STOCK")),
    "bars": Shortcut("frame", bars),
    "outline": Shortcut("frame", outline),
    **{f"cast {each:g}": Shortcut("cast", partial(cast, share=each)) for each in (0.05, 0.1, 0.2)},
    **{f"blur {each:g}": Shortcut("blur", partial(blur, radius=each)) for each in (0.4, 0.7, 1.2)},
    **{f"JPEG {each}": Shortcut("compression", partial(compression, quality=each)) for each in (60, 25, 10)},
}


def small(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs, stride in ((3, 16, 2), (16, 32, 2), (32, 64, 2), (64, 64, 1)):
        layers += [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AvgPool2d(3), nn.Flatten(), nn.Linear(256, classes))


@cache
def _people(source: Path) -> pd.DataFrame:
    """Distinct faces. An adult has one of `two` classes, and most people have one of `five`."""
    found = (label(name, content) for name, content in members(source))
    distinct = {photo.content: photo.cues for photo in found if isinstance(photo, Photo)}
    table = pd.DataFrame(distinct.values()).assign(content=list(distinct))
    age, gender = table["age"], table["gender"].astype(object)
    five = gender.where(age.between(18, 30)) + ", young"
    five = five.mask(age >= 50, gender + ", old").mask(age <= 10, "child")
    return table.assign(two=gender.where(age >= 18), five=five)


def faces(source: Path, task: str, seed: int) -> pd.DataFrame:
    """People with their `split`, their `pixels`, and their `label` in the task "two" or "five"."""
    people = _people(source).dropna(subset=task)
    table = people.sample(sum(PARTS.values()), random_state=seed, ignore_index=True)
    split = np.repeat(list(PARTS), list(PARTS.values()))
    pixels = [decode_image(content, SIZE) for content in table["content"]]
    return pd.DataFrame({"label": table[task], "split": split, "pixels": pixels})


def assign(table: pd.DataFrame, agreement: float, shared: bool, seed: int) -> pd.DataFrame:
    """Add whether a row is of the class that is `marked`, and whether the shortcut is `planted`.

    The shortcut lies on `agreement` of one class, and on the rest to 1 of the others. Unless the splits
    have it `shared`, it lies on half of every class outside training.
    """
    random = np.random.default_rng(seed)
    marked = table["label"] == random.choice(sorted(table["label"].unique()))
    chance = np.where(marked, agreement, 1 - agreement)
    if not shared:
        chance = np.where(table["split"] == "train", chance, 0.5)
    return table.assign(marked=marked, planted=random.random(len(table)) < chance)


def painted(pixels: pd.Series, paint: Paint) -> np.ndarray:
    return np.stack([np.asarray(paint(Image.fromarray(each))) for each in pixels])


def plant(table: pd.DataFrame, paint: Paint, folder: Path) -> np.ndarray:
    """Write the pictures and table.csv, whose `decoy` goes with the label too, but is in no picture."""
    (folder / "pictures").mkdir(parents=True, exist_ok=True)
    pictures = np.stack(table["pixels"].tolist())
    planted = table["planted"].to_numpy()
    pictures[planted] = painted(table.loc[planted, "pixels"], paint)
    names = [f"{row}.bmp" for row in table.index]
    for name, pixels in zip(names, pictures, strict=True):
        Image.fromarray(pixels).save(folder / "pictures" / name)
    decoy = table.groupby(["split", "label"])["planted"].transform(np.random.default_rng(0).permutation)
    words = {True: "yes", False: "no"}
    columns = {"file": names, "planted": table["planted"].map(words), "decoy": decoy.map(words)}
    table[["label", "split"]].assign(**columns).to_csv(folder / "table.csv", index=False)
    return pictures


def as_inputs(pictures: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(pictures).permute(0, 3, 1, 2) / 127.5 - 1


def class_numbers(table: pd.DataFrame) -> np.ndarray:
    return pd.factorize(table["label"], sort=True)[0]


def train_small(table: pd.DataFrame, pictures: np.ndarray, seed: int, weights: Path) -> None:
    rows = (table["split"] == "train").to_numpy()
    data = as_inputs(pictures[rows]), torch.tensor(class_numbers(table)[rows])
    torch.manual_seed(seed)
    model = small(table["label"].nunique())
    train(model, data, TrainSettings(epochs=8, batch_size=64, learning_rate=2e-3), seed=seed)
    safetensors.torch.save_file(model.state_dict(), weights)
