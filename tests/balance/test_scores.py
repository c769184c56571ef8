import datetime
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

from wcst.balance import balance, balance_classwise, balance_pairs, joint_predictors
from wcst.errors import InputError

KNOWN = Path(__file__).resolve().parents[3] / "shared" / "balance"
SCORES = ["mi", "nmi", "adjusted"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def one(factor, label, kind=None):
    return balance({"x": factor}, label, kinds={"x": kind} if kind else None).iloc[0]


@pytest.mark.skipif(not KNOWN.is_dir(), reason="the tables with known answers are not beside the repository")
def test_the_tables_with_known_answers_get_them():
    for file, case in json.loads((KNOWN / "expected.json").read_text())["cases"].items():
        data = pd.read_csv(KNOWN / file)
        found = balance(data, "label").set_index("factor")
        classwise = balance_classwise(data, "label").set_index(["class", "factor"])
        for name, known in case["factors"].items():
            row = found.loc[name]
            assert row.kind == known["kind"], name
            assert row.mi == pytest.approx(known["mi_nats"], abs=known["tol_mi"]), name
            assert row.nmi == pytest.approx(known["nmi_arithmetic"], abs=known["tol_nmi"]), name
            assert row.stands_out == (known.get("population_mi_nats", known["mi_nats"]) > 0), name
            assert row.stands_out or row.adjusted < 0.03
            assert row.id_like == name.startswith("uid")
            for value, scores in known.get("classwise_one_vs_rest", {}).items():
                row = classwise.loc[int(value), name]
                assert (row.mi, row.nmi) == pytest.approx((scores["mi_nats"], scores["nmi_arithmetic"]))


@pytest.mark.parametrize(("rows", "levels"), [(30, 3), (2000, 400), (20_000, 4)])
def test_discrete_scores_are_those_of_scikit_learn(random, rows, levels):
    label = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    factor = np.where(random.random(rows) < 0.6, label, random.integers(levels, size=rows))
    known = [
        metrics.mutual_info_score,
        metrics.normalized_mutual_info_score,
        metrics.adjusted_mutual_info_score,
    ]
    assert list(one(factor, label)[SCORES]) == pytest.approx([f(label, factor) for f in known], abs=1e-8)


def test_a_continuous_factor_scores_as_in_scikit_learn_even_with_tiny_classes(random):
    label = np.append(random.integers(3, size=1500), [3, 3, 4, 4, 4, 4, 4])
    x = random.normal(label)
    known = mutual_info_classif(x[:, None], label, n_neighbors=5, random_state=0)[0]
    assert one(x, label).mi == pytest.approx(known, abs=1e-4)


@pytest.mark.parametrize("rows", [4000, 40_000])
def test_two_gaussians_share_what_their_correlation_says(random, rows):
    x = random.normal(size=rows)
    y = 0.8 * x + 0.6 * random.normal(size=rows)
    found = balance_pairs({"x": x, "y": np.exp(5 * y)}).mi[0]
    assert found == pytest.approx(-np.log(0.6), abs=0.03)
    if rows < 10_000:
        assert found == pytest.approx(mutual_info_regression(x[:, None], y, n_neighbors=5)[0], abs=0.02)


def test_each_class_scores_as_it_would_as_a_label_of_its_own(random):
    label = random.choice(4, 1500, p=[0.6, 0.37, 0.027, 0.003])
    x = np.where(random.random(1500) < 0.1, np.nan, random.normal(label))
    data = {"x": x, "d": (label + random.integers(2, size=1500)) % 3}
    for value, found in balance_classwise(data, label).groupby("class"):
        alone = balance(data, label == value).set_index("factor").loc[found.factor]
        assert np.allclose(found[SCORES], alone[SCORES], atol=1e-9)


def test_a_copy_scores_exactly_one_and_a_full_factorial_exactly_zero():
    label, other = np.divmod(np.arange(900) % 9, 3)
    assert list(one(np.array(list("zyx"))[label], label)[["nmi", "adjusted"]]) == [1, 1]
    assert list(one(other, label)[SCORES]) == [0, 0, 0]


@pytest.mark.parametrize("kind", ["discrete", "continuous"])
@pytest.mark.parametrize("value", [0.5, np.nan, np.inf])
def test_a_constant_tells_nothing_even_about_a_rare_class(kind, value):
    data = {"x": np.full(500, value), "label": [1] * 5 + [0] * 495}
    assert not balance_classwise(data, "label", kinds={"x": kind})[SCORES].to_numpy().any()


@pytest.mark.parametrize("values", [2, 7, 40, 400])
def test_ties_neither_inflate_nor_hide_a_continuous_factor(random, values):
    label = np.sort(random.integers(2, size=3000))
    noise = random.integers(values, size=3000) / 7
    assert one(noise, label, "continuous").mi < 0.02
    assert not one(noise, label, "continuous").stands_out
    assert one(noise + 1000 * label, label, "continuous").mi == pytest.approx(np.log(2), abs=0.01)


def test_zeros_and_gaps_shared_by_two_continuous_factors_count_as_levels(random):
    level = random.integers(3, size=3000)
    x, y = (np.choose(level, [0, np.nan, random.normal(size=3000)]) for _ in "xy")
    assert balance_pairs({"x": x, "y": y}).mi[0] == pytest.approx(np.log(3), abs=0.02)


def test_one_missing_value_hardly_moves_a_score(random):
    label = random.integers(2, size=1000)
    x = random.normal(2 * label)
    assert one([None, *x[1:]], label).mi == pytest.approx(one(x, label).mi, abs=0.005)


def test_noise_seldom_stands_out(random):
    flagged = 0
    for _ in range(25):
        data = {"x": random.normal(size=300), "y": random.normal(size=300).round(1)}
        data |= {f"d{levels}": random.integers(levels, size=300) for levels in (2, 10, 100)}
        label = random.choice(3, 300, p=[0.68, 0.3, 0.02])
        tables = balance(data, label), balance_classwise(data, label), balance_pairs(data)
        flagged += sum(table.stands_out.any() for table in tables) + len(joint_predictors(data, label))
    assert flagged <= 2


def test_batches_finer_than_a_bin_stand_out():
    moments = pd.date_range("2024-01-01", periods=2000, freq="h")
    assert one(moments, np.arange(2000) // 20 % 2).stands_out


@pytest.mark.parametrize(
    ("column", "kind", "id_like"),
    [
        (np.arange(100), "discrete", True),
        ([f"{i}.png" for i in range(100)], "discrete", True),
        (np.arange(100) ** 2, "continuous", False),
        (np.arange(100) % 30 * 1000.0, "discrete", False),
        (np.arange(100) % 20 / 3, "discrete", False),
        (np.arange(100) % 21 / 3, "continuous", False),
        (pd.Categorical(np.arange(100) % 21 / 3), "discrete", False),
        (pd.array([None, *np.arange(99) ** 2], dtype="Int64"), "continuous", False),
        ([datetime.date(2000 + i, 1, 1) for i in range(99)] + [None], "continuous", False),
        (["a", 1, None, 2.5] * 25, "discrete", False),
    ],
)
def test_a_columns_values_decide_its_kind(column, kind, id_like):
    row = one(column, np.arange(100) % 2)
    assert (row.kind, row.id_like) == (kind, id_like)
    assert not id_like or row.adjusted == 0


def test_rows_without_a_label_are_left_out_and_counted():
    table = balance({"label": ["a", "b", None] * 20, "x": [0, 1, 1] * 20}, "label")
    assert table.attrs["unlabelled"] == 20 and table.nmi[0] == 1
    assert list(table) == ["factor", "kind", *SCORES, "stands_out", "id_like"]


def test_labels_that_are_all_different_are_told_by_nothing(random):
    assert not balance({"x": random.random(50), "id": range(50)}, np.arange(50)).adjusted.any()


def test_only_the_pair_that_needs_both_is_a_joint_predictor(random):
    a, b, noise = random.integers(2, size=(3, 800))
    data = {"a": a, "b": b, "noise": noise, "copy": a ^ b, "id": np.arange(800)}
    found = joint_predictors(data, a ^ b)
    assert found[["first", "second"]].to_numpy().tolist() == [["a", "b"]]
    assert found.mi[0] == pytest.approx(np.log(2), abs=0.01)


VALUES = st.one_of(st.floats(), st.sampled_from([0.0, 1.0, 2.5]))


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from("abc"), VALUES, VALUES, st.integers(0, 3)), min_size=1, max_size=60)
)
def test_scores_are_bounded_and_do_not_depend_on_the_order_of_rows(rows):
    def tables(data):
        kinds = {"x": "continuous", "y": "continuous"}
        by_label = [function(data, "label", kinds=kinds) for function in (balance, balance_classwise)]
        return [*by_label, balance_pairs(data, kinds=kinds)]

    data = pd.DataFrame(rows, columns=["label", "x", "y", "d"])
    for table, shuffled in zip(tables(data), tables(data.sample(frac=1, random_state=0)), strict=True):
        pd.testing.assert_frame_equal(table, shuffled, check_exact=True)
        assert ((table.adjusted >= 0) & (table.adjusted <= table.nmi + 1e-9) & (table.nmi <= 1)).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: balance({"label": [1]}, "lable"), "Did you mean 'label'"),
        (lambda: balance({"a": [1], "b": [1, 2]}, "a"), "same number of rows"),
        (lambda: balance({"a": [1]}, [1, 2]), "2 labels for 1 rows"),
        (lambda: balance({"a": []}, "a"), "no rows"),
        (lambda: balance({"a": [None]}, "a"), "No row has a label"),
        (lambda: balance({"a": [[1], [2]]}, [0, 1]), "lists"),
        (lambda: one(["x", "1"], [0, 1], "continuous"), "'x' is not a number"),
        (lambda: one([1], [1], "continous"), "Did you mean 'continuous'"),
        (lambda: balance({"a": np.zeros(10_000_001, np.int8)}, "a"), "at most 10,000,000 rows"),
        (lambda: balance_pairs({i: [1] for i in range(201)}), "At most 200"),
        (lambda: balance_classwise({"a": range(10_001)}, "a"), "10,001 classes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_balance_does_not_import_torch():
    subprocess.run(
        [sys.executable, "-c", "import sys, wcst.balance; sys.exit('torch' in sys.modules)"], check=True
    )


@pytest.mark.parametrize(
    ("name", "first", "span", "step", "repeats", "kind"),
    [
        ("number", 1, 3_000, 1, False, "discrete"),
        ("photo_id", 10**6, 10**8, 1, False, "discrete"),
        ("patientID", 1, 3_000, 1, True, "discrete"),
        ("width", 1, 3_000, 1, True, "continuous"),
        ("bytes", 1, 10**8, 1, False, "continuous"),
        ("taken", 1_700_000_000, 3_000, 1, False, "continuous"),
        ("milliseconds", 0, 500, 10, False, "continuous"),
    ],
)
def test_ids_with_gaps_are_told_from_measurements(name, first, span, step, repeats, kind):
    values = first + step * np.sort(np.random.default_rng(0).choice(span, 500, replace=repeats))
    assert balance({name: values}, np.arange(500) // 250)["kind"].tolist() == [kind]
