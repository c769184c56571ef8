"""Made-up tables for every figure. Each number is a random draw, so no two rows can be mistaken."""

import base64
import io
import itertools
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from PIL import Image

from wcst.data.splits.pairings import orders_as_text, pairing_of_seed
from wcst.experiments.balance import summary as balance
from wcst.experiments.basin import summary as basin
from wcst.experiments.complexity import summary as complexity
from wcst.experiments.counterexamples import summary as counterexamples
from wcst.experiments.curvature import summary as curvature
from wcst.experiments.decodability import summary as decodability
from wcst.experiments.leak import summary as leak
from wcst.experiments.pairing import summary as pairing
from wcst.experiments.path import summary as path
from wcst.figures.drawing import draw
from wcst.figures.style import Style

PAPERS_CUES = {
    "dsprites": ["color", "scale", "shape", "orientation"],
    "utkface": ["ethnicity", "gender", "age"],
}
MEASURED = ["brightness", "contrast", "sharpness", "red", "green", "blue", "area"]
MEASURED += [f"foreground_{name}" for name in ("x", "y", "width", "height")]
NOTE = (
    "Unlike the paper: 32-pixel images, not 64; 3 seeds, not 10; varied pairings and splits; copies removed; "
    "a failed run trains longer; smaller models and batches; fewer test images, training images and epochs."
)
FIGURES = (
    *("preference", "learning_curves", "counterexamples", "balance", "balance_factors", "surface"),
    *("curvature", "basin", "path", "complexity", "decodability", "pairing", "leak", "schematic"),
    *("samples", "pulls", "remedies", "slices"),
)
MODULES = {
    "learning_curves": "wcst.experiments.preference.figure_curves",
    "balance_factors": "wcst.experiments.balance.figure_factors",
    "schematic": "wcst.experiments.samples.figure_schematic",
    **{name: f"wcst.auditing.report.figures.{name}" for name in ("pulls", "remedies", "slices")},
}


def encoded(shade, kind):
    Image.new("RGB", (4, 4), (shade,) * 3).save(content := io.BytesIO(), kind)
    return base64.b64encode(content.getvalue()).decode()


@dataclass
class Planted:
    """Each method named for a figure gives the arguments of its `draw`."""

    cues: dict = field(default_factory=lambda: PAPERS_CUES)
    architectures: tuple = ("ffnet", "resnet20", "vit")
    seeds: int = 3
    repeats: int = 2
    points: int = 5
    pairings: int = 3

    def __post_init__(self):
        self.random = np.random.default_rng(0)

    def style(self, width=7.0, **changes):
        titles = {name: {"dsprites": "dSprites", "utkface": "UTKFace"}.get(name, name) for name in self.cues}
        kinds = {name: name for name in self.cues}
        return Style(width, 8.0, 100, titles, self.cues, kinds, **{"note": NOTE} | changes)

    def draw(self, name, arguments=None, **changes):
        style = self.style(**changes)
        with style.applied():
            module = MODULES.get(name, f"wcst.experiments.{name}.figure")
            return draw(module, style, arguments or getattr(self, name)(), {})

    def rows(self, *named, value="accuracy", **levels):
        """Every combination of the levels, and of a data set's cues as `cue` or `measure`."""
        parts = []
        for dataset, cues in self.cues.items():
            own = {"cue": cues, "measure": ["diagonal", *cues]}
            columns = {"architecture": ["resnet20"]} | levels | {name: own[name] for name in named}
            part = pd.DataFrame(itertools.product(*columns.values()), columns=list(columns))
            parts.append(part.assign(dataset=dataset, cue_set="all", converged=True))
        table = pd.concat(parts, ignore_index=True)
        table[value] = self.random.uniform(0.2, 0.8, len(table))
        if "measure" in table:
            table.loc[table["measure"] == "diagonal", value] = 0.9 + table[value] / 8
        return table

    def ends(self, table, last=-1):
        cues = table["dataset"].map(self.cues)
        return table.assign(preferred=cues.str[0], averted=cues.str[last])

    @cached_property
    def runs(self):
        return self.rows("measure", architecture=self.architectures, seed=range(self.seeds))

    def preference(self):
        splits = self.rows(value="value", label=range(4)).assign(fact="class", cue=None, name="")
        return {"table": self.runs, "splits": splits, "without_dominant": False}

    def learning_curves(self):
        epochs = np.linspace(0, 120, min(self.points, 12)).round()
        levels = {"architecture": self.architectures, "seed": range(self.seeds), "epoch": epochs}
        return {"table": self.rows("measure", **levels)}

    def counterexamples(self, shares=(0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)):
        table = self.ends(self.rows("measure", seed=range(self.seeds), share=shares))
        pictures = (3500 * table["share"]).round().astype(int)
        table = table.assign(target=table["averted"], total=3500, pictures=pictures)
        return {"table": table, "summary": counterexamples.summarize(table)}

    def balance_factors(self):
        rows = []
        for dataset, (label, *others) in self.cues.items():
            raw, factors = (dataset, np.nan, "as it comes"), [*others, *MEASURED]
            rows += [(*raw, "label", label, factor) for factor in factors]
            rows += [(*raw, "class", name, factor) for name in ("red", "blue", "white") for factor in factors]
            rows += [(*raw, "pair", *pair) for pair in itertools.combinations(factors, 2)]
            rows += [(dataset, "all", "diagonal", "label", "label", factor) for factor in (label, *factors)]
        table = pd.DataFrame(rows, columns=["dataset", "cue_set", "part", "against", "first", "second"])
        table[["mi", "nmi", "adjusted"]] = self.random.random((len(table), 3))
        origin = np.where(table["second"].isin(MEASURED), "measured", "cue")
        return {"table": table.assign(origin=origin, stands_out=False)}

    def balance(self):
        return {"summary": balance.summarize(**self.balance_factors()), "preference": self.runs}

    def surface(self):
        steps = np.linspace(-2, 2, self.points)
        table = self.rows("cue", value="loss", repeat=[1, 0], x=steps, y=steps)
        table["loss"] *= 0.01 + table["x"] ** 2 + 5 * table["y"] ** 2
        return {"table": table, "summary": self.rows("cue", value="flat_radius", repeat=range(self.repeats))}

    def curvature(self):
        radii, repeats = np.geomspace(1, 300, self.points), range(self.repeats)
        table = self.rows("cue", value="curvature", repeat=repeats, radius=radii)
        table["curvature"] /= 20 + table["radius"] ** 1.5
        table["standard_error"] = table["curvature"] * self.random.uniform(0.05, 0.2, len(table))
        hessian = self.rows("cue", value="trace", repeat=repeats).assign(parameters=50)
        hessian["standard_error"] = hessian["trace"] / 7
        return {"table": table, "hessian": hessian, "summary": curvature.summarize(table, hessian)}

    def basin(self):
        radii = 200 * np.linspace(0, 1, min(self.points, 30)) ** 2
        table = self.rows(
            "cue", "measure", repeat=range(self.repeats), radius=radii, reading=["entry", "end"]
        )
        table = table[(table["reading"] == "entry") | (table["repeat"] == 0)]
        table = self.ends(table).assign(diverged=False, entered=True)
        holds = (table["radius"] < 30) | (table["cue"] == table["preferred"])
        table.loc[table["measure"] == table["cue"].where(holds, table["preferred"]), "accuracy"] = 0.85
        return {"table": table, "summary": basin.summarize(table)}

    def path(self):
        steps = np.linspace(0, 1, self.points)
        table = self.ends(self.rows("measure", repeat=range(self.repeats), t=steps))
        t, bend = table["t"], 2 + table["repeat"]
        table = table.assign(arc=t, x=30 * t, y=20 * bend * t * (1 - t), loss=0.01 * bend * (1 + t))
        table["line_loss"] = 0.02 + bend * t * (1 - t)
        table.loc[table["measure"] == table["preferred"], "accuracy"] = 1 - 0.7 * t**bend
        table.loc[table["measure"] == table["averted"], "accuracy"] = 0.3 + 0.7 * t**bend
        control = self.ends(self.rows("measure", t=steps), last=0)
        control.loc[control["measure"] == control["preferred"], "accuracy"] = 0.97
        grid = np.linspace(-0.2, 1.2, min(self.points, 21))
        planes = self.rows(value="diagonal_loss", repeat=[1, 0], x=30 * grid, y=20 * grid)
        planes["preferred_loss"] = 0.1 * planes["diagonal_loss"] * (7 + planes["x"])
        planes["averted_loss"] = planes["diagonal_loss"] * (37 - planes["x"]) ** 2
        summary = path.summarize(table, control)
        return {"table": table, "summary": summary, "planes": planes, "control": control}

    def complexity(self):
        repeats = range(self.repeats)
        table = self.ends(self.rows("cue", value="test_accuracy", repeat=repeats, width=[1, 2, 4, 8, 16]))
        needed = np.select([table["cue"] == table[end] for end in ("preferred", "averted")], [1, 32], 4)
        table = table.assign(parameters=1100 * table["width"] ** 2, solved=table["width"] == needed)
        table = table[table["width"] <= needed].assign(epochs=5, training_error=0.0)
        table["test_accuracy"] += 0.5 * table["solved"] * (1 - table["test_accuracy"]) + 0.1 * table["solved"]
        description = self.rows(
            "cue", value="nats", repeat=repeats, pictures=np.linspace(0, 1e6, self.points)
        )
        description["nats"] *= 100 * description["pictures"] ** 0.5
        summary = complexity.summarize(table, self.rows("measure", seed=repeats))
        return {"table": table, "summary": summary, "description": description}

    def decodability(self):
        table = self.rows("cue", seed=range(self.seeds), stage=["before", "after", "used"])
        return {"table": table, "summary": decodability.summarize(table)}

    def pairing(self):
        table = self.rows("measure", architecture=self.architectures, seed=range(self.pairings + 2))
        names = ("square", "ellipse", "heart"), ("under 0.65", "0.65 to under 0.85", "0.85 and over")
        drawn = {seed: pairing_of_seed(seed % self.pairings, 4, 3, bool) for seed in table["seed"].unique()}
        words = {
            seed: "; ".join(
                " + ".join(names[cue % 2][order[label]] for cue, order in enumerate(orders))
                for label in range(3)
            )
            for seed, orders in drawn.items()
        }
        table = table.assign(
            pairing=table["seed"].map(words), orders=table["seed"].map(drawn).map(orders_as_text)
        )
        table = pairing.with_numbered_pairings(table)
        return {"table": table, "summary": pairing.summarize(table)}

    def leak(self):
        table = self.rows(seed=range(self.seeds), test=["clean", "leaked (control)"])
        table["share"] = 0.387 * (table["test"] != "clean")
        return {"table": table, "summary": leak.summarize(table)}

    def schematic(self):
        return {}

    def samples(self):
        dataset, cues = next(iter(self.cues.items()))
        rows = [
            (
                cues[0],
                cues[1],
                row,
                column,
                cues[row],
                cues[-1 - column],
                encoded(30 * (3 * row + column), "PNG"),
            )
            for row, column, _ in itertools.product(range(3), range(3), range(2))
        ]
        columns = ["row_cue", "column_cue", "row", "column", "row_name", "column_name", "png"]
        return {"table": pd.DataFrame(rows, columns=columns), "dataset": dataset}

    def pulls(self):
        names = next(iter(self.cues.values()))
        low, pull, high = np.sort(self.random.random((3, len(names))), axis=0)
        cues = pd.DataFrame({"cue": names, "low": low, "pull": pull, "high": high})
        verdicts = np.resize(["shortcut", "undecided", "clear"], len(names))
        cues = cues.assign(verdict=verdicts, opportunity=self.random.random(len(names)))
        return {"cues": cues, "band": [0.05, 0.1]}

    def remedies(self):
        scores = np.sort(self.random.random((4, 4)))
        table = pd.DataFrame(scores, columns=["low", "worst_group", "high", "accuracy"])
        table.loc[2] = np.nan
        names = ["none", "last_layer", "balanced", "group_dro"]
        table = table.assign(group="cat with ground = grass", group_rows=284)
        return {"remedies": table.assign(remedy=names, chosen=[False, True, False, False])}

    def slices(self):
        name = next(iter(self.cues.values()))[0]
        rows = [
            (
                number,
                name,
                end,
                end == "slice" and place == number,
                encoded(100 * number + shade + place, "JPEG"),
            )
            for number in (1, 2)
            for end, shade in (("slice", 0), ("opposite", 40))
            for place in range(6)
        ]
        return {"thumbnails": pd.DataFrame(rows, columns=["slice", "class", "end", "wrong", "jpeg"])}
