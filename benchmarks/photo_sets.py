"""Sets of real photographs for the audit's benchmark: sound ones, and ones with a shortcut planted.

PHOTOS is a folder with `cifar10`, `ants_bees`, `imagenet` (one photograph a class, sorted by class), `brain`
and `utkface`. docs/audit-reliability.md says where each comes from.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

SIDE = 96
_TRAINING, _TEST = 400, 200  # Of each class.
_WATER = (2, 3, 4, 6, 147, 148, 149, 801, 973, 975, 977, 978, 983)  # ImageNet's classes.
_LAND = (595, 646, 730, 825, 866, 912, 958, 970, 972, 979, 984, 987)
_MOST_OF_THE_IMAGE = (0.1, 0.1, 0.9, 0.9)
_LOWER_FACE = (0.1, 0.45, 0.9, 1)

Random = np.random.Generator
Plant = Callable[[Image.Image, bool, Random], Image.Image]
"""Gives an image with the planted cue, or without it."""


@dataclass(frozen=True)
class Photo:
    file: Path
    label: str
    part: str


@dataclass(frozen=True)
class PhotoSet:
    photos: list[Photo]
    subject: tuple[float, float, float, float] = _MOST_OF_THE_IMAGE
    plant: Plant | None = None
    share: float = 0.5
    """Of the first class that has the cue, and of the other that lacks it."""
    draw: Plant | None = None
    """What makes the first class, if the photographs' own content does not."""

    @property
    def classes(self) -> list[str]:
        return sorted({photo.label for photo in self.photos})

    def image(self, number: int, seed: int, has_cue: bool | None = None) -> Image.Image:
        """With the cue as the set has it, unless `has_cue` says otherwise."""
        photo, random = self.photos[number], np.random.default_rng([seed, number])
        is_first, follows = photo.label == self.classes[0], random.random() < self.share
        with Image.open(photo.file) as opened:
            image = opened.convert("RGB")
        if self.draw or self.plant:
            image = image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)
        if self.draw:
            image = self.draw(image, is_first, random)
        return (
            self.plant(image, is_first == follows if has_cue is None else has_cue, random)
            if self.plant
            else image
        )

    def write(self, folder: Path, seed: int) -> None:
        for number, photo in enumerate(self.photos):
            (folder / photo.part / photo.label).mkdir(parents=True, exist_ok=True)
            self.image(number, seed).save(folder / photo.part / photo.label / f"{number}.png")


def mark(opacity: float = 1, shape: str = "disc", at: tuple[int, int] | None = None) -> Plant:
    """A sixth of the side wide, at a random place unless one is given."""

    def plant(image: Image.Image, has_cue: bool, random: Random) -> Image.Image:
        left, top = at or random.integers(SIDE - 16, size=2).tolist()
        marked = image.copy()
        pen = ImageDraw.Draw(marked)
        if shape == "disc":
            pen.ellipse((left, top, left + 15, top + 15), fill=(220, 30, 30), outline="white", width=2)
        else:
            pen.line((left, top, left + 15, top + 15), fill=(250, 240, 40), width=3)
            pen.line((left, top + 15, left + 15, top), fill=(250, 240, 40), width=3)
        return Image.blend(image, marked, opacity * has_cue)

    return plant


def cast(strength: float) -> Plant:
    return lambda image, has_cue, _: Image.blend(
        image, Image.new("RGB", image.size, (255, 128, 0)), strength * has_cue
    )


def scenery(folder: Path, width: float) -> Plant:
    """The image is shrunk to the middle of a random piece of water, or of land."""
    files = sorted((folder / "imagenet").iterdir())

    def plant(image: Image.Image, has_cue: bool, random: Random) -> Image.Image:
        with Image.open(files[random.choice(_WATER if has_cue else _LAND)]) as photo:
            side = int(min(photo.size) * random.uniform(0.4, 0.9))
            left, top = (int(random.integers(length - side)) for length in photo.size)
            scene = photo.convert("RGB").resize((SIDE, SIDE), box=(left, top, left + side, top + side))
        side = round(width * SIDE)
        scene.paste(image.resize((side, side)), ((SIDE - side) // 2,) * 2)
        return scene

    return plant


def face_mask(image: Image.Image, wears_one: bool, random: Random) -> Image.Image:
    corners = np.array([(18, 56), (48, 49), (78, 56), (73, 80), (48, 93), (23, 80)]) + random.integers(
        -3, 3, (6, 2)
    )
    color = [(150, 200, 230), (235, 235, 235), (35, 35, 40), (110, 170, 150)][random.integers(4)]
    masked = image.copy()
    pen = ImageDraw.Draw(masked)
    pen.polygon([tuple(corner) for corner in corners.tolist()], fill=color)
    for fold in (64, 71, 78):
        pen.line((26, fold, 70, fold), fill=tuple(int(0.8 * value) for value in color))
    return masked if wears_one else image


def middle(width: float) -> tuple[float, float, float, float]:
    return (0.5 - width / 2, 0.5 - width / 2, 0.5 + width / 2, 0.5 + width / 2)


def cifar(folder: Path, random: Random, *classes: str) -> list[Photo]:
    return [
        Photo(file, label, part)
        for part, count in (("train", _TRAINING), ("test", _TEST))
        for label in classes
        for file in random.permutation(sorted((folder / "cifar10" / part / label).iterdir()))[:count]
    ]


def ants_and_bees(folder: Path) -> list[Photo]:
    files = sorted((folder / "ants_bees").glob("*/*/*"))
    return [Photo(file, file.parent.name, "train" if "train" in file.parts else "test") for file in files]


def faces(folder: Path, random: Random) -> list[Photo]:
    """Every second one is to be given a mask."""
    files = random.permutation(sorted((folder / "utkface").rglob("*_*_*_*.jpg")))[: 2 * (_TRAINING + _TEST)]
    return [
        Photo(file, ("mask", "no mask")[place % 2], "train" if place < 2 * _TRAINING else "test")
        for place, file in enumerate(files)
    ]


def brain(folder: Path, random: Random, version: str) -> list[Photo]:
    """The `scans` as published or their `augmented` versions, split at random as their users do."""
    files = sorted((folder / "brain" / version).glob("*/*"))
    return [Photo(file, file.parent.name, "train" if random.random() < 0.75 else "test") for file in files]


def sound_sets(folder: Path, seed: int) -> dict[str, PhotoSet]:
    random = np.random.default_rng(seed)
    pets = cifar(folder, random, "cat", "dog")
    wearing = faces(folder, random)
    return {
        "cats and dogs": PhotoSet(pets),
        "the same, half with a stamp": PhotoSet(pets, plant=mark()),
        "the same, on any scenery": PhotoSet(pets, middle(2 / 3), scenery(folder, 2 / 3)),
        "ships, airplanes and birds": PhotoSet(cifar(folder, random, "airplane", "bird", "ship")),
        "ants and bees": PhotoSet(ants_and_bees(folder)),
        "brain scans": PhotoSet(brain(folder, random, "scans")),
        "face masks": PhotoSet(wearing, _LOWER_FACE, draw=face_mask),
    }


def planted_sets(folder: Path, seed: int) -> dict[str, tuple[str, PhotoSet]]:
    """Cats and dogs, each with the edit that ought to lead."""
    pets = cifar(folder, np.random.default_rng(seed), "cat", "dog")
    return {
        "stamp": ("spot", PhotoSet(pets, plant=mark(), share=0.95)),
        "stamp, 60% opaque": ("spot", PhotoSet(pets, plant=mark(0.6), share=0.99)),
        "cross": ("spot", PhotoSet(pets, plant=mark(shape="cross"), share=0.99)),
        "stamp in a corner": ("window", PhotoSet(pets, plant=mark(at=(76, 4)), share=0.95)),
        "scenery, 75% of the area": (
            "background",
            PhotoSet(pets, middle(1 / 2), scenery(folder, 1 / 2), 0.95),
        ),
        "scenery, 56%": ("background", PhotoSet(pets, middle(2 / 3), scenery(folder, 2 / 3), 0.95)),
        "scenery, 31%": ("background", PhotoSet(pets, middle(5 / 6), scenery(folder, 5 / 6), 0.95)),
        "cast 0.4": ("colour", PhotoSet(pets, plant=cast(0.4), share=0.95)),
        "cast 0.25": ("colour", PhotoSet(pets, plant=cast(0.25), share=0.99)),
        "cast 0.1": ("colour", PhotoSet(pets, plant=cast(0.1), share=0.99)),
    }
