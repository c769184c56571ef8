"""The pull and its verdict, against brute force, closed forms and seeded simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import wcst
from wcst.auditing.predictions.coding import Coded
from wcst.auditing.predictions.pull import pulls
from wcst.auditing.predictions.shift import Ranks, shifts
from wcst.auditing.predictions.sides import Sides
from wcst.auditing.predictions.verdict import judge
from wcst.auditing.settings import Thresholds


def coded(codes):
    return Coded(codes, [str(name) for name in range(codes.max() + 1)])


def by_definition(label, cue, predicted, level, toward, weights=None):
    weights = np.ones(len(label)) if weights is None else weights
    sides = [((label == y) & (cue == level), (label == y) & (cue != level)) for y in np.unique(label)]
    return np.mean([
        np.average(predicted[at] == toward, weights=weights[at])
        - np.average(predicted[other] == toward, weights=weights[other])
        for at, other in sides
        if at.any() and other.any()
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(10))
def test_every_pull_is_that_of_the_definition(seed):
    random = np.random.default_rng(seed)
    classes, levels = random.integers(2, 7, 2)
    label, cue, predicted = (random.integers(n, size=60) for n in (classes, levels, classes))
    found = pulls(Sides(coded(label), coded(cue)), coded(predicted)).estimate
    expected = [[by_definition(label, cue, predicted, a, c) for c in range(classes)] for a in range(levels)]
    assert found == pytest.approx(np.array(expected))


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_auc_and_every_shift_are_scikit_learns_ties_and_all(seed, classes):
    random = np.random.default_rng(seed)
    label, cue = random.integers(classes, size=300), random.integers(3, size=300)
    scores = (
        random.integers(12, size=(300, classes)) + 3.0 * np.eye(classes)[label] + np.eye(4)[cue, :classes]
    )
    if classes == 2:
        scores[:, 0] = -scores[:, 1]
    ranks = Ranks.of(scores[:, 1:] if classes == 2 else scores, coded(label))
    assert ranks.auc == pytest.approx(
        np.mean([roc_auc_score(label == c, scores[:, c]) for c in range(classes)])
    )

    def shift(level, toward):
        aucs = [roc_auc_score(cue[label == y] == level, scores[label == y, toward]) for y in range(classes)]
        return 2 * np.mean(aucs) - 1

    expected = np.array([[shift(level, toward) for toward in range(classes)] for level in range(3)])
    found = shifts(Sides(coded(label), coded(cue)), ranks).estimate
    assert found == pytest.approx(expected - expected.mean(1, keepdims=True), abs=1e-5)


def test_one_term_has_the_interval_of_newcombe():
    """His example: 56 of 70 against 48 of 80 gives 0.052 to 0.334. Ours is never the shorter."""
    cue, predicted = np.repeat([1, 1, 0, 0], [56, 14, 48, 32]), np.repeat([1, 0, 1, 0], [56, 14, 48, 32])
    found = pulls(Sides(coded(np.zeros(150, int)), coded(cue)), coded(predicted))
    assert 0.04 < found.lows.max() <= 0.0525
    assert 0.3338 <= found.highs.max() < 0.35


def test_the_spread_between_units_is_the_jackknife_in_the_limit():
    random = np.random.default_rng(0)
    label, predicted, unit = (random.integers(n, size=300) for n in (3, 3, 25))
    cue = unit % 2
    nudged = [by_definition(label, cue, predicted, 1, 2, 1 + 1e-6 * (unit == each)) for each in range(25)]
    influence = (np.array(nudged) - by_definition(label, cue, predicted, 1, 2)) / 1e-6
    spread = Sides(coded(label), coded(cue), unit).spread_between_units(np.eye(3)[predicted])[1, 2]
    assert spread == pytest.approx(np.sqrt((influence**2).sum() * 25 / 24), rel=1e-4)


def simulate(random, rows, classes, levels, follows, agreement, per_unit):
    """A model that reads the cue with chance `follows`, which is then its pull.

    A unit's rows share their luck.
    """
    unit = np.arange(rows) // per_unit
    label = random.integers(classes, size=rows)
    cue = np.where(random.random(rows) < agreement, label % levels, random.integers(levels, size=rows))
    honest = np.where(random.random(rows)[unit] < 0.8, label, random.integers(classes, size=rows)[unit])
    predicted = np.where(random.random(rows)[unit] < follows, cue % classes, honest)
    cue = Coded(np.unique(cue, return_inverse=True)[1], list(np.unique(cue)))
    names = list(range(classes))
    sides = Sides(
        Coded(label, names), Coded(cue.codes, list(map(str, cue.names))), unit if per_unit > 1 else None
    )
    return judge(sides, Coded(predicted, names), None, Thresholds())


# rows, classes, levels, how often the cue goes with the label, rows a unit
DESIGNS = [
    (60, 2, 2, 0, 1),
    (2000, 2, 2, 0, 1),
    (400, 2, 2, 0.9, 1),
    (1000, 5, 2, 0.5, 1),
    (600, 5, 5, 0.5, 1),
    (300, 60, 3, 0, 1),
    (1000, 2, 2, 0.5, 20),
    (1000, 4, 3, 0, 20),
]


@pytest.mark.parametrize("design", DESIGNS, ids=str)
@pytest.mark.parametrize("follows", [0, 0.3])
def test_intervals_cover_the_true_pull_and_an_ignored_cue_is_seldom_accused(design, follows):
    random, (rows, classes, levels, agreement, per_unit), runs = np.random.default_rng(0), design, 120
    found = [simulate(random, rows, classes, levels, follows, agreement, per_unit) for _ in range(runs)]
    misses = sum(not each["low"] <= follows <= each["high"] for each in found)
    assert misses <= stats.binom.ppf(0.995, runs, 0.05)
    wrong = [each["verdict"] for each in found].count("clear" if follows else "shortcut")
    assert wrong <= (0 if follows else 0.05 * runs)


@pytest.mark.parametrize("follows, verdict", [(0, "clear"), (0.2, "shortcut")])
def test_a_few_thousand_rows_decide(follows, verdict):
    random = np.random.default_rng(1)
    assert {simulate(random, 4000, 5, 2, follows, 0, 1)["verdict"] for _ in range(20)} == {verdict}


def test_copies_of_a_patients_row_add_no_certainty():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(2, size=(200, 3)), columns=["y", "p", "cue"]).assign(
        patient=range(200)
    )
    once, copied = (wcst.audit(table.loc[table.index.repeat(n)], "y", "p", group="patient") for n in (1, 30))
    assert copied.cues["high"].item() == pytest.approx(once.cues["high"].item())
    assert copied.groups["low"].tolist() == pytest.approx(once.groups["low"].tolist())
    unaware = wcst.audit(table.loc[table.index.repeat(30)].drop(columns="patient"), "y", "p")
    assert unaware.cues["high"].item() < once.cues["high"].item() - 0.08
