"""A sweep's tables, verdicts, answer and figures, on accuracies whose answers are known."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from legibility import faults
from scipy import stats

from wcst.experiments.preference import summary as preference
from wcst.experiments.preference import summary_methods
from wcst.experiments.sweep import figure as sweep_figure
from wcst.experiments.sweep import figure_predictivity as crossing_figure
from wcst.experiments.sweep import summary as predictivity
from wcst.figures.style import Style
from wcst.figures.tables import markdown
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
        ([0.8, 0.8, 0.6], [0.7, 0.9], "turns from shape to color at a predictivity of 0.73 (0.45 to 1.00)"),
        (
            [0.8, 0.8, 0.2],
            [0.7, 0.9],
            "turns from shape to color between a predictivity of 0.7 and 0.9 (2 of 3",
        ),
        ([0.2] * 2, [math.nan, 0.5], "follows color even at a predictivity of 0.5 (2 of 2 seeds)"),
        ([1.0], [1.0, math.nan], "does not follow color even at a predictivity of 1 (one seed)"),
    ],
)
def test_the_crossing_lies_between_two_of_the_values_tried(turns, ends, words):
    ((_, row),) = predictivity.summarize(runs({0.001: turns}), SWEPT).iterrows()
    assert row[["low", "high"]].tolist() == pytest.approx(ends, nan_ok=True)
    assert words in predictivity.in_words(row)


CROSSINGS = {"resnet20": [0.60, 0.62, 0.67], "other": [0.80, 0.83, 0.86]}


def straight():
    """Color's lead is the predictivity less the seed's crossing."""
    return pd.DataFrame(
        SUBJECT | {"architecture": name, "seed": seed, COLOR: share, "measure": measure, "accuracy": accuracy}
        for name, crossings in CROSSINGS.items()
        for seed, crossing in enumerate(crossings)
        for share in SHARES
        for measure, accuracy in {"diagonal": 1, "color": 0.5 + share - crossing, "shape": 0.5}.items()
    )


def test_crossings_are_interpolated_for_each_seed_and_paired_with_the_first_methods():
    summary = predictivity.summarize(straight(), SWEPT).set_index("architecture")
    for name, crossings in CROSSINGS.items():
        expected = [np.mean(crossings), *stats.ttest_1samp(crossings, 0).confidence_interval()]
        assert summary.loc[name, ["crossing", "crossing_low", "crossing_high"]].tolist() == pytest.approx(
            expected
        )
    paired = stats.ttest_rel(CROSSINGS["other"], CROSSINGS["resnet20"]).confidence_interval()
    assert summary.loc["other", ["shift_low", "shift_high"]].tolist() == pytest.approx(list(paired))
    shown = markdown(predictivity.for_a_reader(summary.reset_index(), {"other": "Mine"}))
    assert "datasets." not in shown and "Mine" in shown and "0.63 (0.54 to 0.72)" in shown


def test_methods_are_paired_by_seed_without_the_runs_that_failed():
    table = straight().assign(learned=lambda rows: ~((rows["seed"] == 2) & (rows[COLOR] == 0.5)))
    found = summary_methods.summarize(table).set_index([COLOR, "measure"])
    paired = stats.ttest_rel(CROSSINGS["resnet20"], CROSSINGS["other"]).confidence_interval()
    assert found.loc[(0.9, "color"), ["difference", "low", "high"]].tolist() == pytest.approx([-0.2, *paired])
    assert found.loc[(0.9, "shape"), ["architecture", "against", "difference"]].tolist() == [
        "other",
        "resnet20",
        0,
    ]
    assert found.loc[(0.5, "color"), "seeds"] == 2 and found.loc[(0.5, "color"), "failed_control"]
    shown = summary_methods.for_a_reader(found, {}, table)
    assert shown.iloc[0].tolist() == ["0.9", "ResNet20", "77.0 ± 3.6", "50.0 ± 0.0", "100.0 ± 0.0", "3"]


def test_the_answer_is_one_sentence_for_each_method():
    dataset, table = {"name": "dsprites", "title": None, "label": None}, straight()
    tables = {"preference": table, "predictivity_summary": predictivity.summarize(table, SWEPT)}
    assert answer(dataset, tables, titles={"other": "Mine"}).headline == (
        "ResNet20 turns from shape to color at a predictivity of 0.63 (0.54 to 0.72). Mine turns from "
        "shape to color at a predictivity of 0.83 (0.76 to 0.90), which is +0.20 (+0.18 to +0.22) against "
        "ResNet20. Intervals are 95%, over the seeds."
    )


def test_the_answer_names_the_points_and_says_where_a_model_has_not_learned():
    table, dataset = TABLE.copy(), {"name": "dsprites", "title": None, "label": None}
    table.loc[
        (table[RATE] == 0.01) & (table[COLOR] == 0.5) & (table["measure"] == "diagonal"), "accuracy"
    ] = 0.4
    found = answer(dataset, {"preference": table})
    assert found.headline.startswith(
        "ResNet20 chose color at learning rate 0.001 with predictivity of color 0.9,"
    )
    assert found.headline.endswith(
        "failed to learn its task at learning rate 0.01 with predictivity of color 0.5."
    )
    assert len(found.choices) == 8 and all("3 seeds" in said for (said,) in found.choices.values())
    crossing = answer(
        dataset, {"preference": table, "predictivity_summary": predictivity.summarize(table, SWEPT)}
    )
    assert ["decides nothing" in clause for clause in crossing.headline.split("; ")] == [False, True]


def test_the_figures_draw_each_points_own_mean():
    bearing = [SUBJECT | {"keys": [RATE, COLOR]}]
    means = TABLE.groupby([RATE, "measure", COLOR], sort=False)["accuracy"].mean().sort_index()
    with STYLE.applied():
        bars = sweep_figure.draw(STYLE, TABLE, SPLITS, bearing, without_dominant=False)
        lines = crossing_figure.draw(STYLE, TABLE, predictivity.summarize(TABLE, SWEPT), bearing)
    assert faults(bars) == faults(lines) == []
    (panel,) = lines.axes
    assert panel.get_xscale() == "linear" and len(panel.collections) == 2
    for rate, left, line in zip((0.001, 0.01), bars.axes, panel.lines[:2], strict=True):
        assert f"learning rate {rate}" in left.get_title()
        assert [label.get_text() for label in bars.axes[0].get_yticklabels()] == ["0.9", "0.5", "1", "0.7"]
        assert left.containers[1].datavalues.tolist() == pytest.approx(means[rate, "color"][SHARES].tolist())
        leads = 100 * (means[rate, "color"] - means[rate, "shape"])
        assert line.get_xydata() == pytest.approx(leads.reset_index().to_numpy())


def test_a_model_that_no_key_touches_is_drawn_once_with_each_seed_once():
    with STYLE.applied():
        (ax,) = sweep_figure.draw(STYLE, TABLE, SPLITS, [SUBJECT | {"keys": []}], without_dominant=False).axes
    dots = [len(found.get_offsets()) for found in ax.collections if type(found).__name__ == "PathCollection"]
    assert dots == [3, 3, 3]
