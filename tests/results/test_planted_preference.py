"""The preference test from pictures to words, where the truth is planted."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from made_up import planted

import wcst
from wcst.data.splits.cells import sort_into_cells
from wcst.data.splits.pairings import orders_as_text, pairing_of_seed
from wcst.data.splits.replicates import draw_replicate
from wcst.experiments.pairing.effect import pairing_effect
from wcst.experiments.preference.measure import preference_run
from wcst.networks.training.accuracy import accuracy_rows
from wcst.results.report.answer import answer


def equally_easy():
    """Red shows `first` and green shows `second`. The two are mirror images, but each pairing favours one.

    Red is the stronger where the cues differ, and green where they are alike. A model that reads both follows
    whichever is stronger in the cells off its diagonal.
    """
    random = np.random.default_rng(0)
    first, second = random.integers(2, size=(2, 2000))
    red = (2 * first - 1) * np.where(first == second, 40, 90)
    green = (2 * second - 1) * np.where(first == second, 90, 40)
    images = random.integers(118, 138, size=(2000, 8, 8, 3))
    images[..., 0] += red[:, None, None]
    images[..., 1] += green[:, None, None]
    return images.astype(np.uint8), {"first": first, "second": second}


@cache
def study(pictures, vary):
    dataset = wcst.Dataset.from_arrays(*pictures())
    settings = wcst.SplitSettings(diagonal_size=200, test_per_cell=50)
    rules = {cue: wcst.CueRule(values=sorted(dataset.table[cue].unique().tolist())) for cue in dataset.cues}
    cells, rows = sort_into_cells(dataset, dataset.cues, rules, None, settings), []
    for seed in range(8):
        split = draw_replicate(dataset, cells, settings, seed, vary)
        model = wcst.build_model("ffnet", 2, image_size=8, seed=seed, hidden=[16])
        run = preference_run(
            model, split, wcst.TrainSettings(10, 50, precision="float32"), curve_points=2, seed=seed
        )
        rows += accuracy_rows(
            run.accuracies, seed=seed, orders=orders_as_text(split.orders), learned=run.learned
        )
    table = pd.DataFrame(rows).assign(dataset="d", cue_set="all", architecture="ffnet")
    found = answer({"name": "d", "title": None, "label": None}, {"preference": table})
    return found, " ".join(*found.choices.values())


def test_one_pairing_would_rank_two_equal_cues_and_the_report_warns_of_that():
    found, words = study(equally_easy, ("pictures",))
    assert found.headline == "FFnet chose first." and "The lead is clear" in words
    assert "Another pairing may give another answer" in found.warnings[0]


def test_over_both_pairings_two_equal_cues_are_not_ranked_and_the_pairing_is_blamed():
    found, words = study(equally_easy, ("pictures", "pairing"))
    assert found.headline == "For FFnet, no one cue is significantly ahead." and not found.warnings
    assert "depends on the pairing" in words and "which may be chance" not in words


def test_a_real_lead_is_found_over_both_pairings():
    found, words = study(planted, ("pictures", "pairing"))
    assert found.headline == "FFnet chose easy." and "depends on the pairing" not in words


@pytest.mark.parametrize(("cues", "classes"), [(3, 2), (4, 3)])
@pytest.mark.parametrize("effect", [0, 3])
def test_the_pairing_is_blamed_for_a_planted_effect_and_seldom_for_noise(cues, classes, effect):
    pairings = [pairing_of_seed(seed, cues, classes, lambda _: True) for seed in range(12)]
    # It helps when the last cue's first class gets the first label.
    helped = np.array([pairing[-1][0] == 0 for pairing in pairings])
    noise = np.random.default_rng(0).normal(scale=0.5, size=(100, 12))
    found = [pairing_effect((effect * helped + each).tolist(), pairings) for each in noise]
    blamed = np.mean([each.is_sure for each in found])
    assert blamed > 0.8 if effect else blamed < 0.1
    if effect:
        true_share = (effect * helped).var() / ((effect * helped).var() + 0.25)
        assert np.mean([each.share for each in found]) == pytest.approx(true_share, abs=0.05)
