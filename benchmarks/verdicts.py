"""How often each of the audit's rules accuses a sound model, and misses a planted effect.

python -m benchmarks.verdicts [RUNS]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import wcst

Plant = Callable[[np.ndarray, np.ndarray, pd.DataFrame], None]
"""Changes the logits in place, given the labels and the cues."""


@dataclass(frozen=True)
class Design:
    rows: int
    classes: int = 2
    cues: int = 3
    levels: int = 2
    """0 makes the cues measurements."""
    skill: float = 2.0
    """What the true class's logit gains, in standard deviations of the noise."""
    prevalence: float | None = None
    """The second class's share. By default all classes are equally common."""
    tied: float = 0
    """How often a cue goes with the label, which is no fault of the model's."""
    per_unit: int = 1
    """A patient's rows share their cues and their noise, whatever their classes."""
    scores: bool = True

    def audit(self, random: np.random.Generator, plant: Plant | None = None) -> wcst.Audit:
        unit = np.arange(self.rows) // self.per_unit
        shares = None if self.prevalence is None else [1 - self.prevalence, self.prevalence]
        label = random.choice(self.classes, self.rows, p=shares)
        label[: self.classes] = range(self.classes)
        cues = pd.DataFrame({f"cue{place}": self._cue(random, label, unit) for place in range(self.cues)})
        logits = random.normal(size=(self.rows, self.classes))[unit]
        logits[np.arange(self.rows), label] += self.skill
        if self.prevalence:
            logits[:, 1] += np.log(self.prevalence / (1 - self.prevalence)) / self.skill
        if plant:
            plant(logits, label, cues)
        outputs = (
            pd.DataFrame(logits).add_prefix("logit_")
            if self.scores
            else pd.DataFrame({"said": logits.argmax(1)})
        )
        table = cues.assign(label=label, patient=unit).join(outputs)
        group = "patient" if self.per_unit > 1 else None
        return wcst.audit(table, "label", list(outputs), list(cues), group=group, classes=range(self.classes))

    def _cue(self, random: np.random.Generator, label: np.ndarray, unit: np.ndarray) -> np.ndarray:
        if not self.levels:
            return random.normal(size=self.rows)[unit] + 3 * self.tied * label
        own = random.integers(self.levels, size=self.rows)[unit]
        return np.where(random.random(self.rows) < self.tied, label % self.levels, own)


SOUND = [
    Design(60, cues=1),
    Design(60),
    Design(100, cues=1, skill=0.3),
    Design(200, cues=40),
    Design(400, skill=0.5, cues=10),
    Design(400, tied=0.9),
    Design(2000),
    Design(2000, levels=0, tied=0.5),
    Design(2000, levels=20, skill=3.5),
    Design(5000, prevalence=0.02, cues=10),
    Design(600, classes=5, levels=5, tied=0.5),
    Design(300, classes=60, levels=3, skill=3),
    Design(5000, classes=20, skill=4, cues=10),
    Design(1000, per_unit=25),
    Design(2000, classes=10, levels=3, per_unit=50, skill=1),
    Design(3000, classes=4, levels=12, per_unit=20),
]


def toward_one(size: float, only_class: int | None = None) -> Plant:
    """The first cue raises the second class's logit."""

    def plant(logits: np.ndarray, label: np.ndarray, cues: pd.DataFrame) -> None:
        hit = (cues["cue0"] == 1).to_numpy()
        logits[hit if only_class is None else hit & (label == only_class), 1] += size

    return plant


def only_in_the_scores(logits: np.ndarray, label: np.ndarray, cues: pd.DataFrame) -> None:
    """The same, but the second class is never predicted."""
    toward_one(2.1)(logits, label, cues)
    logits[:, 1] -= 20


def harder(loss: float) -> Plant:
    """The first cue lowers the true class's logit."""

    def plant(logits: np.ndarray, label: np.ndarray, cues: pd.DataFrame) -> None:
        rows = np.flatnonzero(cues["cue0"] == 1)
        logits[rows, label[rows]] -= loss

    return plant


def either_but_not_both(logits: np.ndarray, label: np.ndarray, cues: pd.DataFrame) -> None:
    """Two cues mislead where they differ, so neither has any effect by itself."""
    rows = np.flatnonzero(cues["cue0"] != cues["cue1"])
    logits[rows, label[rows]] -= 3


# What is planted, the verdict that it should get (for a pair, the status), and the design but for its rows.
PLANTED: dict[str, tuple[Plant, str, dict]] = {
    "a pull of 0.16": (toward_one(1.4), "shortcut", {"scores": False}),
    "false alarms from 0.5% to 10%": (toward_one(1.8), "shortcut", {"skill": 3.6, "scores": False}),
    "70% of one class in twenty turned": (toward_one(4.8, 0), "shortcut", {"classes": 20, "skill": 4}),
    "a shift of 0.7 for a finding of 2%": (only_in_the_scores, "shortcut", {"prevalence": 0.02}),
    "98% falls to 72%, two classes": (harder(2.1), "weakness", {"skill": 2.9}),
    "98% falls to 72%, twenty classes": (harder(1.7), "weakness", {"classes": 20, "skill": 4.2}),
    "98% falls to 47% where two cues differ": (either_but_not_both, "suspect", {"skill": 2.9}),
}
ROWS = (500, 2000, 8000)


def alarms(found: wcst.Audit) -> dict[str, bool]:
    cues = found.cues
    return {
        "pull": bool((cues["low"] > found.thresholds.shortcut).any()),
        "class pull": bool(cues["class_pull"].notna().any()),
        "shift": bool(
            (cues["shift_low"] > found.thresholds.shift).any() or cues["class_shift"].notna().any()
        ),
        "group": bool(len(found.failing)),
        "pair": bool(len(found.pairs)),
        "any": found.status in ("shortcut", "suspect"),
    }


def false_alarms(design: Design, runs: int, seed: int = 0) -> pd.Series:
    """The share of runs in which each rule accuses a model that reads no cue."""
    random = np.random.default_rng(seed)
    return pd.DataFrame([alarms(design.audit(random)) for _ in range(runs)]).mean()


def outcomes(name: str, rows: int, runs: int, seed: int = 0) -> pd.Series:
    """The share of runs with the `right` verdict, with no alarm at all, and with the status `clear`."""
    (plant, wanted, design), random = PLANTED[name], np.random.default_rng(seed)
    audits = [Design(rows, **design).audit(random, plant) for _ in range(runs)]
    told = [found.status if wanted == "suspect" else found.cues.loc["cue0", "verdict"] for found in audits]
    statuses = pd.Series([found.status for found in audits])
    return pd.Series(
        {
            "right": told.count(wanted) / runs,
            "missed": statuses.isin(["undecided", "clear"]).mean(),
            "cleared": (statuses == "clear").mean(),
        }
    )


def main(runs: int) -> None:
    print(f"False alarms in {runs} runs, in per cent")
    for design in SOUND:
        own = {key: value for key, value in vars(design).items() if value != getattr(Design, key, None)}
        print(own, (100 * false_alarms(design, runs)).round(1).to_dict())
    print(f"Planted effects in {runs // 4} runs, in per cent")
    for name in PLANTED:
        for rows in ROWS:
            print(f"{name}, {rows} rows:", (100 * outcomes(name, rows, runs // 4)).round().to_dict())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
