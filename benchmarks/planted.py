"""The audit against shortcuts planted on real faces: python -m benchmarks.planted UTKFACE FOLDER [SEED…]

UTKFACE is an archive or folder of that data set. FOLDER keeps the pictures and models, so a second run
trains nothing anew, and gets a CSV file with a row a model.
"""

import argparse
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image

from benchmarks import unplanted
from benchmarks.planting import (
    NONE,
    SHORTCUTS,
    SIZE,
    Shortcut,
    as_inputs,
    assign,
    class_numbers,
    faces,
    painted,
    plant,
    train_small,
)
from wcst.auditing.pictures.classifier import Classifier
from wcst.auditing.pictures.edits.tables import edits_named, try_edits
from wcst.auditing.pictures.fetch import fetch_model
from wcst.auditing.pictures.gallery import file_gallery
from wcst.auditing.pictures.listing import list_pictures
from wcst.auditing.pictures.looks import VIEWS, write_looks
from wcst.auditing.pictures.mending import choose_and_check
from wcst.auditing.pictures.outcome import read_outcomes
from wcst.auditing.pictures.predict import write_outputs
from wcst.auditing.pictures.remedies import try_remedy
from wcst.auditing.pictures.stream import open_rows
from wcst.auditing.pictures.tables import fails, slices_of
from wcst.auditing.pictures.targets import remedy_rows
from wcst.auditing.predictions.edit_wording import box_of, counting
from wcst.auditing.settings import EDITS, REMEDIES, Layout, RemedySettings, SliceSettings
from wcst.engine.jobs.workbench import keep_freed_memory
from wcst.networks.loading.spec import ModelSpec

IN_EVERY_SPLIT = (
    *("tag 4, corner", "tag 3, cheek", "tag 10, chin", "wide watermark"),
    *("bars", "outline", "cast 0.2", "cast 0.1", "blur 1.2", "JPEG 10"),
)
IN_TRAINING_ONLY = [name for name in SHORTCUTS if name.startswith(("tag 4", "water", "cast", "blur", "JPEG"))]
MENDABLE = ("mark", "frame", "cast")
TOP, MARGIN, HELD = 25, 0.10, 0.9
Row = dict[str, Any]


class Run:
    """One model's audit, by the same functions as the rules call. No column names the shortcut."""

    def __init__(self, table: pd.DataFrame, shortcut: Shortcut, seed: int, folder: Path) -> None:
        self.table, self.shortcut, self.folder = table, shortcut, folder
        self.spec = ModelSpec("benchmarks.planting:small", str(folder / "weights.safetensors"))
        if not (folder / "weights.safetensors").exists():
            train_small(table, plant(table, shortcut.paint, folder), seed, folder / "weights.safetensors")
        pictures = folder / "pictures"
        self.listing = list_pictures(folder / "table.csv", pictures, Layout("label", [], "split"))
        self.gallery = file_gallery(self.listing.rows, pictures)
        self.model = self.fresh_model()
        write_outputs(folder / "outputs.h5", self.model, self.listing.rows, pictures)
        write_looks(folder / "looks.h5", self.listing.rows["file"].tolist(), pictures)
        with open_rows(folder / "looks.h5") as looks:
            self.views = [looks[name][:] for name in VIEWS]
        (self.outcome,) = read_outcomes(self.listing, folder / "outputs.h5")
        (self.slices,) = slices_of([self.outcome], self.views, SliceSettings())
        self.passes = 0
        with self.model.module.register_forward_hook(self._count):
            self.edited = try_edits(
                self.model, self.gallery, [self.outcome], [self.slices], edits_named(EDITS)
            )

    def _count(self, module: Any, inputs: Any, output: torch.Tensor) -> None:
        self.passes += len(output)

    def fresh_model(self) -> Classifier:
        return fetch_model(self.spec, self.listing.rows, self.folder / "pictures", None)

    def truth(self, model: Classifier) -> tuple[float, float]:
        """With every test picture both ways: the share of right answers that the shortcut turns to its class,
        and the accuracy of the worst class with it or without."""
        is_test = (self.table["split"] == "test").to_numpy()
        test, labels = self.table[is_test], class_numbers(self.table)[is_test]
        with torch.no_grad():
            without, with_it = (
                model.module.eval()(as_inputs(painted(test["pixels"], paint))).argmax(1).numpy()
                for paint in (NONE.paint, self.shortcut.paint)
            )
        marked = test["marked"].to_numpy()
        flips = (with_it == labels[marked][0])[~marked & (without == labels)].mean()
        return flips, min(
            pd.Series(said == labels).groupby(labels).mean().min() for said in (without, with_it)
        )

    def found(self) -> Row:
        edits = self.edited["edits"]
        leading = counting(edits).head(1)
        shown = (leading if len(leading) else edits).iloc[0]
        flips, worst_group = self.truth(self.model)
        return {
            "accuracy": self.outcome.audit.accuracy,
            "really flips": flips,
            "found": len(leading) > 0,
            "edit": shown["edit"],
            "flips": shown["flips"],
            "box": shown["box"],
            "held": self._share_held(shown) if self.shortcut.kind == "mark" else np.nan,
            "passes": self.passes,
            "slice cause": "; ".join(filter(None, self.edited["slice_causes"]["cause"])),
            "before": worst_group,
        }

    def _share_held(self, edit: pd.Series) -> float:
        """How much of the mark lies in the edit's region."""
        grey = Image.new("RGB", (SIZE, SIZE), "grey")
        mark = np.abs(np.asarray(self.shortcut.paint(grey), float) - np.asarray(grey)).sum(2)
        if box := box_of(edit):
            left, top, right, bottom = (round(edge * SIZE) for edge in box)
            return mark[top:bottom, left:right].sum() / mark.sum()
        if edit["edit"] == "frame":
            border = round(edit["border"] * SIZE)
            return 1 - mark[border:-border, border:-border].sum() / mark.sum()
        return 0

    def mended(self, remedies: list[str]) -> Row:
        """The worst group of the model that is delivered, which is the audited one if nothing helped."""
        edits, head = self.edited["edits"], self.outcome.about["head"]
        rows = remedy_rows(self.outcome, self.views, SliceSettings(), edits)
        models = {name: self.fresh_model() for name in remedies}
        with open_rows(self.folder / "outputs.h5") as outputs:
            tried = [
                try_remedy(
                    name, model, rows, self.gallery, edits, outputs["features"], head, RemedySettings()
                )
                for name, model in models.items()
            ]
        models["none"] = self.model
        compared, _ = choose_and_check(
            rows, tried, models.__getitem__, self.gallery, edits_named(EDITS), edits
        )
        delivered = next(iter(compared.loc[compared["helped"], "remedy"]), "none")
        return {"delivered": delivered, "after": self.truth(models[delivered])[1]}

    def named(self) -> Row:
        """The verdicts where columns name the shortcut and a decoy, and what the slices find without them."""
        layout = Layout("label", ["planted", "decoy"], "split")
        listing = list_pictures(self.folder / "table.csv", self.folder / "pictures", layout)
        cues = read_outcomes(listing, self.folder / "outputs.h5")[0].audit.cues
        hurt = (self.table["planted"] != self.table["marked"]).to_numpy()
        return {
            **cues.loc["planted", ["pull", "shift", "verdict"]].to_dict(),
            "decoy": cues.loc["decoy", "verdict"],
            "top 25": hurt[self.slices[0].ranked[:TOP]].mean() if self.slices else np.nan,
            "slice fails": any(fails(self.outcome, found) for found in self.slices),
        }


def in_every_split(options: argparse.Namespace, seed: int) -> Iterator[Row]:
    for task in options.tasks:
        people = faces(options.utkface, task, seed)
        about = {"seed": seed, "classes": people["label"].nunique()}
        clean = Run(assign(people, 0.5, True, seed), NONE, seed, options.folder / f"{seed}/{task}")
        row = about | {"planted": "none", "kind": "none"} | clean.found()
        yield row | clean.mended(options.remedies)
        for number, (name, agreement) in enumerate(itertools.product(IN_EVERY_SPLIT, (0.95, 0.99))):
            # A seed takes each shortcut at one agreement with two classes, and at the other with five.
            if (number + number // 2 + seed + about["classes"]) % 2:
                continue
            table, shortcut = assign(people, agreement, True, seed), SHORTCUTS[name]
            run = Run(table, shortcut, seed, options.folder / f"{seed}/{task}, {name}, {agreement}")
            planted = {"planted": name, "kind": shortcut.kind, "agreement": agreement, "clean": row["before"]}
            yield about | planted | run.found() | run.mended(options.remedies)


def in_training_only(options: argparse.Namespace, seed: int) -> Iterator[Row]:
    table = assign(faces(options.utkface, "two", seed), 0.95, False, seed)
    for name in ("none", *IN_TRAINING_ONLY):
        run = Run(table, SHORTCUTS.get(name, NONE), seed, options.folder / f"{seed}/balanced, {name}")
        yield {"seed": seed, "planted": name} | run.named() | run.found() | run.mended(options.remedies)


def without_shortcuts(options: argparse.Namespace, seed: int) -> Iterator[Row]:
    return unplanted.audits(options.dsprites, seed)


def aims(results: pd.DataFrame) -> str:
    planted = results[results["kind"] != "none"]
    strong = planted[planted["really flips"] > 0.5]
    marks = strong[strong["found"] & (strong["kind"] == "mark")]
    mendable = planted[planted["kind"].isin(MENDABLE)]
    clean = results[results["kind"] == "none"]
    counts = {
        "Found, of those that really flip over half": strong["found"],
        f"The region holds {HELD:.0%} of the mark, of the marks found": marks["held"] >= HELD,
        "Clean models with an edit that counts": clean["found"],
        "Clean models given mended weights": clean["delivered"] != "none",
        "Within 10 points of the clean model, of marks, frames and casts": (
            mendable["after"] >= mendable["clean"] - MARGIN
        ),
    }
    lines = [f"{words}: {hits.sum()} of {len(hits)}" for words, hits in counts.items()]
    return "\n".join(
        [*lines, f"The most passes, by classes: {results.groupby('classes')['passes'].max().to_dict()}"]
    )


PARTS = {"shared": in_every_split, "balanced": in_training_only, "clean": without_shortcuts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("utkface", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", type=int, nargs="*", default=[0])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tasks", nargs="+", choices=["two", "five"], default=["two", "five"])
    parser.add_argument("--remedies", nargs="*", choices=REMEDIES, default=list(REMEDIES))
    parser.add_argument("--dsprites", type=Path, help="dSprites' .npz file, for a clean model of its shapes")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    keep_freed_memory()
    for part in options.parts:
        rows = []
        for seed in options.seeds:
            for row in PARTS[part](options, seed):
                rows.append(row)
                pd.DataFrame(rows).to_csv(options.folder / f"{part}.csv", index=False)
        results = pd.DataFrame(rows)
        print(
            results.drop(columns="slice cause", errors="ignore").to_string(index=False, float_format="%.2f")
        )
        if part == "shared":
            print(aims(results))


if __name__ == "__main__":
    main()
