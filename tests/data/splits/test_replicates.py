"""Each seed's own pictures and pairing."""

import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wcst
from wcst.data.columns import POOL
from wcst.data.dsprites import fold_orientation
from wcst.data.splits.cells import sort_into_cells
from wcst.data.splits.pairings import meeting, pairing_of_seed
from wcst.data.splits.replicates import draw_replicate
from wcst.data.splits.split import read_split, write_split

SETTINGS = wcst.SplitSettings(diagonal_size=120, full_size=160, test_per_cell=10)


def pairings(seeds, cues, classes):
    return [pairing_of_seed(seed, cues, classes, lambda _: True) for seed in seeds]


def times_met(drawn, first, second, classes):
    met = Counter(pair for pairing in drawn for pair in meeting(pairing[first], pairing[second]))
    return [met[pair] for pair in itertools.product(range(classes), repeat=2)]


@pytest.mark.parametrize(("cues", "classes"), [(2, 2), (3, 2), (5, 2), (2, 3), (3, 3), (4, 3), (3, 4)])
def test_in_each_round_every_cue_meets_the_first_in_each_of_its_orders_once(cues, classes):
    orders = math.factorial(classes)
    drawn = pairings(range(3 * orders), cues, classes)
    assert set(drawn[0]) == {pairing[0] for pairing in drawn} == {tuple(range(classes))}
    for start, cue in itertools.product(range(0, len(drawn), orders), range(1, cues)):
        assert len({pairing[cue] for pairing in drawn[start : start + orders]}) == orders


@pytest.mark.parametrize(("cues", "classes", "slack"), [(3, 2, 0), (3, 3, 0), (4, 3, 1)])
def test_over_twelve_seeds_the_classes_of_any_two_cues_meet_equally_often(cues, classes, slack):
    drawn = pairings(range(12), cues, classes)
    assert len(set(drawn)) == min(12, math.factorial(classes) ** (cues - 1))
    for first, second in itertools.combinations(range(cues), 2):
        assert max(abs(times - 12 / classes) for times in times_met(drawn, first, second, classes)) <= slack


@pytest.mark.parametrize("classes", [3, 4, 5, 10])
def test_fewer_seeds_than_orders_still_let_each_class_meet_each_other_once(classes):
    assert set(times_met(pairings(range(classes), 2, classes), 0, 1, classes)) == {1}


def data(weights=None, count=1600, groups=None, cues=("a", "b", "c")):
    """Distinct pictures, in cells of two classes a cue that are as full as `weights` says."""
    random = np.random.default_rng(0)
    cells = list(itertools.product("xy", repeat=len(cues)))
    shares = np.array([(weights or {}).get("".join(cell), 1.0) for cell in cells])
    values = np.repeat(cells, np.round(count * shares / shares.sum()).astype(int), axis=0)
    images = random.integers(256, size=(len(values), 2, 2, 3), dtype=np.uint8)
    return wcst.Dataset.from_arrays(
        images, dict(zip(cues, values.T, strict=True)), groups and groups(len(values))
    )


def replicates(dataset, seeds=range(8), settings=SETTINGS, **more):
    rules = dict.fromkeys(dataset.cues, wcst.CueRule(values=["x", "y"]))
    cells = sort_into_cells(dataset, dataset.cues, rules, None, settings)
    return [draw_replicate(dataset, cells, settings, seed, **more) for seed in seeds]


def sources(split, *parts):
    return set(split.table.loc[split.table["part"].isin(parts), "source"])


def test_seed_0_has_the_configs_split_and_no_seed_depends_on_another():
    dataset = data()
    splits, rules = replicates(dataset), dict.fromkeys("abc", wcst.CueRule(values=["x", "y"]))
    assert splits[0].table.equals(wcst.make_split(dataset, dataset.cues, SETTINGS, rules=rules).table)
    assert replicates(dataset, [5])[0].table.equals(splits[5].table)
    assert len({frozenset(sources(split, "test")) for split in splits}) == 8


def test_no_picture_and_no_patient_is_both_trained_and_tested_on_within_a_seed():
    dataset = data(groups=lambda count: np.random.default_rng(1).integers(count // 3, size=count))
    patient = dataset.table.set_index("source")["group"]
    for split in replicates(dataset):
        trained, tested = (
            set(patient[list(sources(split, *parts))]) for parts in (("diagonal", "full"), ("test",))
        )
        assert trained and tested and not trained & tested


def test_the_named_classes_are_those_of_the_pictures_on_the_diagonal(tmp_path):
    dataset = data()
    for drawn in replicates(dataset, range(4)):
        write_split(drawn, tmp_path / "split.csv")
        split = read_split(tmp_path / "split.csv", dataset.images)
        rows = dataset.table.set_index("source").loc[split.rows("diagonal")["source"], ["a", "b", "c"]]
        by_label = rows.apply(" + ".join, axis=1).groupby(split.diagonal.labels).unique()
        assert "; ".join(names.item() for names in map(np.asarray, by_label)) == split.pairing_in_words
        assert [["xy"[place] for place in order] for order in split.orders] == list(
            split.class_names.values()
        )


@pytest.mark.parametrize(("vary", "expected"), [([], (1, 1)), (["pictures"], (4, 1)), (["pairing"], (1, 4))])
def test_only_what_is_named_varies(vary, expected):
    splits = replicates(data(), range(4), replace(SETTINGS, test_per_cell=None), vary=vary)
    tests = {frozenset(sources(split, "test")) for split in splits}
    assert (len(tests), len({split.pairing_in_words for split in splits})) == expected


def test_a_label_keeps_its_order_and_the_other_cues_turn():
    splits = replicates(data(), range(4), label="b")
    assert {tuple(split.class_names["b"]) for split in splits} == {("x", "y")}
    assert len({split.pairing_in_words for split in splits}) == 4


def test_a_users_own_split_keeps_its_pools():
    dataset = data()
    dataset.table[POOL] = np.where(dataset.table["row"] % 3, "train", "test")
    for split in replicates(dataset, range(4)):
        assert {source % 3 == 0 for source in sources(split, "test")} == {True}
        assert {source % 3 == 0 for source in sources(split, "diagonal", "full")} == {False}


@pytest.mark.parametrize(
    ("weights", "pairings_used"), [({"xxx": 0.3}, 4), ({"xxy": 0.3}, 3), ({"xxx": 4, "yyy": 4}, 1)]
)
def test_no_seed_trains_on_more_than_the_configs_pairing_allows_or_on_under_four_fifths(
    weights, pairings_used
):
    splits = replicates(data(weights), range(12), replace(SETTINGS, diagonal_size=3500))
    sizes = pd.Series([len(split.rows("diagonal")) for split in splits])
    assert sizes.between(0.8 * sizes[0], sizes[0]).all()
    assert set(Counter(split.pairing_in_words for split in splits).values()) == {12 // pairings_used}


def test_a_thin_cell_that_passes_for_seed_0_is_not_emptied_for_another():
    dataset = data({"xyx": 0.05})
    for split in replicates(dataset, range(30), replace(SETTINGS, min_per_cell=1)):
        assert len(set(split.test.cell_numbers)) == len(set(split.full.cell_numbers)) == 8


def test_without_folding_orientation_is_the_share_of_a_turn_for_every_shape():
    for shape in range(3):
        folded = fold_orientation(np.full(40, shape), np.arange(40), "none")
        assert folded == pytest.approx(np.linspace(0, 1, 40) % 1)
