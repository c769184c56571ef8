import pandas as pd
import pytest
from scipy import stats

from wcst.csvfile import write_csv
from wcst.results.comparison.results import pair

SUBJECT = {"dataset": "d", "cue_set": "all", "architecture": "net"}


def study(folder, **tables):
    for name, rows in tables.items():
        write_csv(folder / f"tables/{name}.csv", pd.DataFrame(SUBJECT | row for row in rows))
    return folder


def scores(by_seed, measure="color", **labels):
    return [
        {"seed": seed, **labels, "measure": measure, "accuracy": value} for seed, value in by_seed.items()
    ]


def test_results_are_paired_by_their_seeds_and_the_rest_is_named(tmp_path):
    first = scores({0: 0.5, 1: 0.7, 2: 0.9, 3: 0.1}) + scores({0: 0.5}, architecture="other")
    second = scores({2: 0.93, 0: 0.52, 1: 0.75, 7: 0.0})
    found = pair(study(tmp_path / "a", preference=first), study(tmp_path / "b", preference=second))
    (table,) = found.differences.values()
    expected = stats.ttest_rel([0.52, 0.75, 0.93], [0.5, 0.7, 0.9]).confidence_interval()
    assert table[["A", "difference", "low", "high", "pairs"]].to_numpy().tolist() == [
        pytest.approx([0.7, 0.1 / 3, *expected, 3])
    ]
    assert [line.removeprefix("preference: only ") for line in found.unpaired] == [
        "A has architecture other.",
        "A has seed 3.",
        "B has seed 7.",
    ]


def test_points_meet_their_like_or_else_the_study_without_a_sweep(tmp_path):
    def swept(name, *epochs):
        rows = [row for n in epochs for row in scores({0: n / 10, 1: n / 10}, **{"preference.epochs": n})]
        return study(tmp_path / name, preference=rows)

    plain, low, high = (
        study(tmp_path / "a", preference=scores({0: 0.1, 1: 0.1})),
        swept("b", 1, 2),
        swept("c", 2, 3),
    )
    (table,) = pair(plain, high).differences.values()
    assert table["difference"].tolist() == pytest.approx([0.1, 0.2]) and set(table["pairs"]) == {2}
    found = pair(low, high)
    (table,) = found.differences.values()
    assert table[["preference.epochs", "difference"]].to_numpy().tolist() == [[2, 0]]
    assert found.unpaired[0] == "preference: only A has preference.epochs 1."


def test_a_bound_gives_no_interval_and_a_failed_control_is_told(tmp_path):
    def of(name, more_than, diagonal):
        basins = [
            {"cue": "c", "repeat": n, "size": 5.0 + n, "more_than": more_than and n == 1} for n in range(3)
        ]
        return study(
            tmp_path / name, basin_summary=basins, preference=scores({0: diagonal, 1: 1}, "diagonal")
        )

    preference, basin = pair(of("a", False, 1.0), of("b", True, 0.4)).differences.values()
    assert preference["caveat"].tolist() == ["a model has not learned its task; 1 left out"]
    assert basin[["difference", "low"]].isna().all(axis=None) and "more than" in basin["caveat"][0]
