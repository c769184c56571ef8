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
from safetensors.torch import load_file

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
    small,
    train_small,
)
from wcst.auditing.edits.kinds import edits_named
from wcst.auditing.edits.table import box_of
from wcst.auditing.inputs.files import image_files
from wcst.auditing.model.trial import fetch_model
from wcst.auditing.run import run_audit
from wcst.auditing.settings import REMEDIES, Layout, Settings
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
    """One model's audit, by the same function as the rule calls. No column names the shortcut."""

    def __init__(
        self, table: pd.DataFrame, shortcut: Shortcut, seed: int, folder: Path, remedies: list[Any]
    ) -> None:
        self.table, self.shortcut, self.folder = table, shortcut, folder
        self.spec = ModelSpec("benchmarks.planting:small", str(folder / "weights.safetensors"))
        if not (folder / "weights.safetensors").exists():
            train_small(table, plant(table, shortcut.paint, folder), seed, folder / "weights.safetensors")
        self.audit = self._audited([], None, remedies)

    def _audited(self, cues: list[str], edits: list[str] | None, remedies: list[Any]) -> Any:
        layout = Layout("label", cues, "split")
        images = image_files(self.folder / "table.csv", self.folder / "pictures", layout, None, self.spec)
        return run_audit(fetch_model(self.spec, images), images, edits_named(edits), Settings(tried=remedies))

    def truth(self, weights: dict[str, torch.Tensor] | None = None) -> tuple[float, float]:
        """With every test picture both ways: the share of right answers that the shortcut turns to its class,
        and the accuracy of the worst class with it or without."""
        is_test = (self.table["split"] == "test").to_numpy()
        test, labels = self.table[is_test], class_numbers(self.table)[is_test]
        model = small(len(set(labels))).eval()
        model.load_state_dict(weights or load_file(self.folder / "weights.safetensors"))
        with torch.no_grad():
            without, with_it = (
                model(as_inputs(painted(test["pixels"], paint))).argmax(1).numpy()
                for paint in (NONE.paint, self.shortcut.paint)
            )
        marked = test["marked"].to_numpy()
        flips = (with_it == labels[marked][0])[~marked & (without == labels)].mean()
        return flips, min(
            pd.Series(said == labels).groupby(labels).mean().min() for said in (without, with_it)
        )

    def found(self) -> Row:
        edits, leading = self.audit.edits, self.audit.counting_edits.head(1)
        shown = (leading if len(leading) else edits).iloc[0]
        flips, worst_group = self.truth()
        return {
            "accuracy": self.audit.accuracy,
            "really flips": flips,
            "found": len(leading) > 0,
            "edit": shown["edit"],
            "flips": shown["flips"],
            "box": shown["box"],
            "held": self._share_held(shown) if self.shortcut.kind == "mark" else np.nan,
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

    def mended(self) -> Row:
        """The worst group of the model that is delivered, which is the audited one if nothing helped."""
        remedies = self.audit.mending.remedies
        delivered = next(iter(remedies.loc[remedies["helped"], "remedy"]), "none")
        return {"delivered": delivered, "after": self.truth(self.audit.mended)[1]}

    def named(self) -> Row:
        """The verdicts where columns name the shortcut and a decoy, and what the slices find without them."""
        cues = self._audited(["planted", "decoy"], [], []).cues
        sources = self.audit.examined.tables["predictions"]["source"]
        hurt = pd.Series((self.table["planted"] != self.table["marked"]).to_numpy(), sources)
        first = self.audit.examined.tables["slices"].query("slice == 1").head(TOP)
        return {
            **cues.loc["planted", ["pull", "shift", "verdict"]].to_dict(),
            "decoy": cues.loc["decoy", "verdict"],
            "top 25": hurt[first["source"]].mean(),
            "slice fails": len(self.audit.failing_slices) > 0,
        }


def in_every_split(options: argparse.Namespace, seed: int) -> Iterator[Row]:
    for task in options.tasks:
        people = faces(options.utkface, task, seed)
        about = {"seed": seed, "classes": people["label"].nunique()}
        clean = Run(
            assign(people, 0.5, True, seed), NONE, seed, options.folder / f"{seed}/{task}", options.remedies
        )
        row = about | {"planted": "none", "kind": "none"} | clean.found()
        yield row | clean.mended()
        for number, (name, agreement) in enumerate(itertools.product(IN_EVERY_SPLIT, (0.95, 0.99))):
            # A seed takes each shortcut at one agreement with two classes, and at the other with five.
            if (number + number // 2 + seed + about["classes"]) % 2:
                continue
            table, shortcut = assign(people, agreement, True, seed), SHORTCUTS[name]
            run = Run(
                table,
                shortcut,
                seed,
                options.folder / f"{seed}/{task}, {name}, {agreement}",
                options.remedies,
            )
            planted = {"planted": name, "kind": shortcut.kind, "agreement": agreement, "clean": row["before"]}
            yield about | planted | run.found() | run.mended()


def in_training_only(options: argparse.Namespace, seed: int) -> Iterator[Row]:
    table = assign(faces(options.utkface, "two", seed), 0.95, False, seed)
    for name in ("none", *IN_TRAINING_ONLY):
        run = Run(
            table,
            SHORTCUTS.get(name, NONE),
            seed,
            options.folder / f"{seed}/balanced, {name}",
            options.remedies,
        )
        yield {"seed": seed, "planted": name} | run.named() | run.found() | run.mended()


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
    return "\n".join(f"{words}: {hits.sum()} of {len(hits)}" for words, hits in counts.items())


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
        print(results.to_string(index=False, float_format="%.2f"))
        if part == "shared":
            print(aims(results))


if __name__ == "__main__":
    main()
