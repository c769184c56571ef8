"""Choosing a remedy on edited pictures too, and delivering it only if it has helped."""

import numpy as np
import pandas as pd
import pytest

from wcst.auditing.remedies.choice import compare_remedies, has_helped


def cases(**right_by_group):
    """A hundred rows that choose and a hundred that test in each group, of which so many are right."""
    parts = [
        pd.DataFrame({"role": role, "group": group, "predicted": (np.arange(100) < right).astype(int)})
        for group, right in right_by_group.items()
        for role in ("choose", "test")
    ]
    rows = pd.concat(parts, ignore_index=True).reset_index(names="case")
    edit = rows["group"].where(rows["group"] == "window")
    return rows.assign(unit=rows["case"], edit=edit, **{"class": 1})


def answers(remedy, **right_by_group):
    return cases(**right_by_group).assign(remedy=remedy, not_tried=None)


def window(flips, box="[0, 0, 0.5, 0.5]"):
    return pd.DataFrame({"edit": ["window"], "flips": flips, "counts": flips > 0.4, "box": box})


def test_the_remedy_that_ignores_the_mark_is_chosen_though_it_scores_less_on_pictures_that_have_it():
    tried = [answers("last_layer", plain=100, window=5), answers("edited", plain=88, window=85)]
    table = compare_remedies(cases(plain=99, window=2), tried)
    chosen = table.loc[table["chosen"], ["remedy", "accuracy", "worst_group"]]
    assert chosen.to_numpy().tolist() == [["edited", 0.88, 0.85]]


@pytest.mark.parametrize("before, after", [(96, 96), (92, 95), (50, 58)])
def test_a_gain_that_chance_explains_chooses_no_remedy(before, after):
    table = compare_remedies(cases(plain=before), [answers("balanced", plain=after)])
    assert table["chosen"].tolist() == [True, False]


def test_a_model_that_ignores_a_window_but_still_reads_the_compression_is_not_mended():
    table = compare_remedies(cases(plain=99, window=2), [answers("edited", plain=90, window=85)])
    compression = window(0.8, box=None).assign(edit="compression")
    before, after = (pd.concat([window(flips), compression], ignore_index=True) for flips in (0.7, 0.1))
    assert not has_helped(table, before, after)


def test_a_model_that_a_remedy_turns_into_a_coin_is_not_mended():
    rows = cases(cat=0, dog=100)
    rows.loc[rows["group"] == "cat", ["class", "predicted"]] = 0, 1
    coin = rows.assign(remedy="balanced", predicted=rows["case"] % 2, not_tried=None)
    table = compare_remedies(rows, [coin])
    assert table["worst_group"].tolist() == [0, 0.5] and not has_helped(table, window(0), window(0))


def test_the_choice_never_looks_at_the_test_rows_but_they_can_withhold_the_weights():
    rows = cases(plain=0)
    tried = [
        rows.assign(remedy=role, predicted=(rows["role"] == role).astype(int), not_tried=None)
        for role in ("test", "choose")
    ]
    table = compare_remedies(rows, tried)
    assert table.loc[table["chosen"], "remedy"].item() == "choose"
    assert not has_helped(table, window(0.1), window(0.1))


@pytest.mark.parametrize(
    "after, helped",
    [
        (window(0.05), True),
        (window(0.5), False),
        (window(0.5, "[0.5, 0, 1, 0.5]"), False),
        (window(0.5, "[0.7, 0.7, 1, 1]"), True),
    ],
)
def test_a_model_whose_answers_still_flip_at_the_mark_or_beside_it_is_not_mended(after, helped):
    table = compare_remedies(cases(plain=99, window=2), [answers("edited", plain=90, window=50)])
    assert has_helped(table, window(0.97), after) == helped
