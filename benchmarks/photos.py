"""The audit on real photographs: python -m benchmarks.photos PHOTOS SEED [NAME ...]

Each model is a linear head on timm's ResNet-18, whose other layers are frozen. It prints a Markdown row for
each set of `photo_sets`, or for those that are named. `copies` is the comparison with CleanVision.
"""

import copy
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import timm
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn
from torchvision import datasets, transforms

import wcst
from benchmarks.photo_sets import SIDE, PhotoSet, brain, planted_sets, sound_sets
from wcst.networks.probing.folding import Folded

PREPARE = transforms.Compose(
    [
        transforms.Resize((SIDE, SIDE), transforms.InterpolationMode.BICUBIC),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
)


def backbone(classes: int = 0) -> nn.Module:
    return timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=classes).eval()


@torch.no_grad()
def outputs(model: nn.Module, images: Tensor) -> Tensor:
    twin = copy.deepcopy(Folded(model).refresh()).to(memory_format=torch.channels_last)  # Twice as fast.
    return torch.cat([twin(batch) for batch in images.split(32)])


def part_of(photos: PhotoSet, part: str, seed: int, has_cue: bool | None = None) -> tuple[Tensor, Tensor]:
    numbers = [number for number, photo in enumerate(photos.photos) if photo.part == part]
    images = torch.stack([PREPARE(photos.image(number, seed, has_cue)) for number in numbers])
    return images, torch.tensor([photos.classes.index(photos.photos[number].label) for number in numbers])


def fitted(images: Tensor, labels: Tensor) -> nn.Module:
    head = LogisticRegression(max_iter=2000).fit(outputs(backbone(), images), labels)
    slope, offset = torch.tensor(head.coef_), torch.tensor(head.intercept_)
    if len(slope) == 1:
        slope, offset = torch.cat([-slope, slope]) / 2, torch.cat([-offset, offset]) / 2
    model = backbone(len(slope)).requires_grad_(False)
    model.get_submodule("fc").load_state_dict({"weight": slope, "bias": offset})
    model.get_submodule("fc").requires_grad_()
    return model


def pairs(images: Tensor, labels: Tensor) -> list[tuple[Tensor, Tensor]]:
    return list(zip(images, labels, strict=True))


def leading(found: wcst.Audit) -> str:
    return next((f"{row.edit} {row.flips:.2f}" for row in found.counting_edits.itertuples()), "none")


def sound_row(photos: PhotoSet, seed: int) -> list[object]:
    train, test = (part_of(photos, part, seed) for part in ("train", "test"))
    model = fitted(*train)
    alone = wcst.audit_model(model, pairs(*test), train=pairs(*train), tried=[])
    judged = wcst.audit_model(model, pairs(*test), subject=photos.subject)
    spot = alone.edits.set_index("edit").loc["spot"]
    counts = " (counts)" if spot["counts"] else ""
    return [
        f"{alone.accuracy:.0%}",
        alone.status,
        leading(alone),
        f"{spot['flips']:z.2f}{counts}",
        judged.status,
        leading(judged),
        alone.copies.found,
    ]


def planted_row(kind: str, photos: PhotoSet, seed: int) -> list[object]:
    train, test = (part_of(photos, part, seed) for part in ("train", "test"))
    model = fitted(*train)
    with_cue, without = (part_of(photos, "test", seed, has_cue)[0] for has_cue in (True, False))
    labels = test[1]

    def answers(model: nn.Module) -> Tensor:
        return torch.stack([outputs(model, images).argmax(1) for images in (with_cue, without)])

    def worst(said: Tensor) -> str:
        groups = [(each[labels == label] == label).float().mean() for each in said for label in (0, 1)]
        return f"{100 * min(groups):.0f}"

    said = answers(model)
    really = (said[0, (labels == 1) & (said[1] == 1)] == 0).float().mean()
    clean = worst(answers(fitted(*part_of(replace(photos, share=0.5), "train", seed))))
    subject = photos.subject if kind == "background" else None
    found = wcst.audit_model(model, pairs(*test), train=pairs(*train), tried=["edited"], subject=subject)
    change = worst(said)
    if found.mended:
        model.load_state_dict(found.mended)
        change += f" → {worst(answers(model))}"
    return [
        f"{photos.share:.0%}",
        f"{really:.2f}",
        found.status,
        leading(found),
        change,
        clean,
        found.copies.found,
    ]


def copy_rows(folder: Path, seed: int) -> Iterable[list[object]]:
    """CleanVision counts a test image if it is in a set of exact or near duplicates with a training image."""
    from cleanvision import Imagelab

    for version in ("augmented", "scans"):
        photos = PhotoSet(brain(folder, np.random.default_rng(seed), version))
        with tempfile.TemporaryDirectory() as tree:
            photos.write(Path(tree), seed)
            train, test = (datasets.ImageFolder(Path(tree, part), PREPARE) for part in ("train", "test"))
            model = fitted(*part_of(photos, "train", seed))
            copies = wcst.audit_model(model, test, train=train, edits=[], tried=[]).copies
            (lab := Imagelab(tree)).find_issues(
                {"exact_duplicates": {}, "near_duplicates": {}}, verbose=False
            )
            sets = [*lab.info["exact_duplicates"]["sets"], *lab.info["near_duplicates"]["sets"]]
            mixed = (files for files in sets if any("/train/" in file for file in files))
            theirs = len({file for files in mixed for file in files if "/test/" in file})
        yield [f"brain, {version}", copies.checked, copies.found, theirs]


def show(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main(folder: Path, seed: int, names: list[str]) -> None:
    show(
        ["sound", "accuracy", "status", "leading edit", "spot", "with its subject", "leading edit", "copies"]
    )
    for name, photos in sound_sets(folder, seed).items():
        if name in names or not names:
            show([name, *sound_row(photos, seed)])
    show(["planted", "on", "really flips", "status", "leading edit", "worst", "clean", "copies"])
    for name, (kind, photos) in planted_sets(folder, seed).items():
        if name in names or not names:
            show([name, *planted_row(kind, photos, seed)])
    if "copies" in names or not names:
        show(["images", "held out", "copies, by wcst", "by CleanVision"])
        for row in copy_rows(folder, seed):
            show(row)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
