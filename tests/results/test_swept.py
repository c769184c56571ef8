"""A sweep's tables, verdicts, answer and figures, on accuracies whose answers are known."""

import itertools
import math

import pandas as pd
import pytest
from legibility import faults

from wcst.experiments.preference import summary as preference
from wcst.experiments.sweep import figure as sweep_figure
from wcst.experiments.sweep import figure_predictivity as crossing_figure
from wcst.experiments.sweep import summary as predictivity
from wcst.figures.style import Style
from wcst.results.claims.judge import judge
from wcst.results.report.answer import answer

RATE, COLOR = "architectures.resnet20.learning_rate", "datasets.dsprites.cue_sets.all.predictivity.color"
SUBJECT = {"dataset": "dsprites", "cue_set": "all", "architecture": "resnet20"}
SWEPT = [{"key": COLOR, "dataset": "dsprites", "cue_set": "all", "cue": "color"}]
SHARES = [0.9, 0.5, 1.0, 0.7]
STYLE = Style(
    3.3, 8, 60, {"dsprites": "dSprites"}, {"dsprites": ["color", "shape"]}, {"dsprites": "dsprites"}
)
SPLITS = pd.DataFrame(
    {"dataset": "dsprites", "cue_set": "all", COLOR: share, "fact": "class", "label": label}
    for share, label in itertools.product(SHARES, range(3))
)


def runs(turning):
    """At each rate, a seed follows color above the predictivity where it turns, and shape below."""
    rows = []
    for (rate, turns), share in itertools.product(turning.items(), SHARES):
        for seed, turn in enumerate(turns):
            high, low = 0.99 + seed / 1000, 0.34
            color, shape = (high, low) if share > turn else (low, high)
            for measure, accuracy in {"diagonal": 1.0, "color": color, "shape": shape}.items():
                rows.append(
                    SUBJECT
                    | {"seed": seed, RATE: rate, COLOR: share, "measure": measure, "accuracy": accuracy}
                )
    return pd.DataFrame(rows)


TABLE = runs({0.001: [0.8, 0.8, 0.6], 0.01: [0.95] * 3})


def test_the_summary_keeps_points_apart():
    summary = preference.summarize(TABLE).set_index([RATE, COLOR, "measure"])
    assert len(summary) == 2 * 4 * 3 and set(summary["seeds"]) == {3}
    assert summary["accuracy"][[(0.001, 0.9, "color"), (0.01, 0.9, "color")]].tolist() == pytest.approx(
        [0.991, 0.34]
    )


def test_a_claim_gets_a_verdict_at_each_point():
    _, cases, _ = judge({"preference": TABLE}, {})
    found = cases.query("id == 'color-first' and architecture == 'resnet20'").set_index([RATE, COLOR])
    assert set(found["runs"]) == {3}
    assert found["verdict"][[(0.001, 0.9), (0.01, 0.9), (0.001, 0.7)]].tolist() == [
        "holds",
        "fails",
        "undecided",
    ]


@pytest.mark.parametrize(
    ("turns", "ends", "words"),
    [
        (
            [0.8, 0.8, 0.6],
            [0.7, 0.9],
            "shape overtakes color as color's predictivity falls from 0.9 to 0.7 (2 of 3",
        ),
        ([0.2] * 2, [math.nan, 0.5], "color leads even at a predictivity of 0.5 (2 of 2 seeds)"),
        ([1.0], [1.0, math.nan], "color does not lead even at a predictivity of 1 (one seed)"),
    ],
)
def test_the_crossing_lies_between_two_of_the_values_tried(turns, ends, words):
    ((_, row),) = predictivity.summarize(runs({0.001: turns}), SWEPT).iterrows()
    assert row[["low", "high"]].tolist() == pytest.approx(ends, nan_ok=True)
    assert words in predictivity.in_words(row)


def test_the_answer_counts_points_and_says_where_a_model_has_not_learned():
    table = TABLE.copy()
    table.loc[
        (table[RATE] == 0.01) & (table[COLOR] == 0.5) & (table["measure"] == "diagonal"), "accuracy"
    ] = 0.4
    tables = {"preference": table, "predictivity_summary": predictivity.summarize(table, SWEPT)}
    found = answer({"name": "dsprites", "title": None, "label": None}, tables)
    assert "At 3 of 8 points: ResNet20 chose color. At 3 of 8 points: ResNet20 chose shape." in found.headline
    assert "no one cue is surely ahead. At 1 of 8 points: Too many runs" in found.headline
    assert len(found.choices) == 8 and all("3 seeds" in said for (said,) in found.choices.values())
    assert ["decides nothing" in sentence for sentence in found.crossings] == [False, True]


def test_the_figures_draw_each_points_own_mean_and_the_crossing():
    bearing = [SUBJECT | {"keys": [RATE, COLOR]}]
    means = TABLE.groupby([RATE, "measure", COLOR], sort=False)["accuracy"].mean().sort_index()
    with STYLE.applied():
        bars = sweep_figure.draw(STYLE, TABLE, SPLITS, bearing, without_dominant=False)
        lines = crossing_figure.draw(STYLE, TABLE, predictivity.summarize(TABLE, SWEPT), SPLITS, bearing)
    assert faults(bars) == faults(lines) == []
    for rate, ends, left, right in zip(
        (0.001, 0.01), ([0.7, 0.9], [0.9, 1]), bars.axes, lines.axes, strict=True
    ):
        assert f"learning rate {rate}" in left.get_title() and f"learning rate {rate}" in right.get_title()
        assert [label.get_text() for label in bars.axes[0].get_yticklabels()] == ["0.9", "0.5", "1", "0.7"]
        assert left.containers[1].datavalues.tolist() == pytest.approx(means[rate, "color"][SHARES].tolist())
        (shape,) = (line for line in right.lines if line.get_color() == STYLE.color("dsprites", "shape"))
        assert shape.get_xydata() == pytest.approx(means[rate, "shape"].reset_index().to_numpy())
        (span,) = right.patches
        assert [span.get_x(), span.get_x() + span.get_width()] == pytest.approx(ends)


def test_a_model_that_no_key_touches_is_drawn_once_with_each_seed_once():
    with STYLE.applied():
        (ax,) = sweep_figure.draw(STYLE, TABLE, SPLITS, [SUBJECT | {"keys": []}], without_dominant=False).axes
    dots = [len(found.get_offsets()) for found in ax.collections if type(found).__name__ == "PathCollection"]
    assert dots == [3, 3, 3]
