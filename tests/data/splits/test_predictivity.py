import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from wcst import CueRule, Dataset, InputError, SplitSettings, make_split
from wcst.data.dsprites import prepare_dsprites
from wcst.data.renderer import render_dsprites
from wcst.data.splits.cells import sort_into_cells
from wcst.data.splits.split import read_split, write_split
from wcst.experiments.balance.measure import balance_of_split
from wcst.experiments.leak.measure import with_leak

CUES = ["a", "b", "c"]
SETTINGS = SplitSettings(diagonal_size=600, full_size=270, test_per_cell=5)


def noise(count):
    random = np.random.default_rng(0)
    images = random.integers(256, size=(count, 2, 2, 3), dtype=np.uint8)
    return Dataset.from_arrays(images, dict(zip(CUES, random.integers(3, size=(3, count)), strict=True)))


@pytest.fixture(scope="module")
def dataset():
    return noise(10_000)


def split_of(dataset, **predictivity):
    return make_split(dataset, CUES, replace(SETTINGS, predictivity=predictivity))


@pytest.mark.parametrize("shares", [(0.8, 1, 1), (1, 0.9, 0.5), (0.6, 0.75, 0.9), (1 / 3, 1, 0.995)])
def test_each_label_and_cell_has_the_share_that_independent_cues_would_give(dataset, shares):
    split = split_of(dataset, **dict(zip(CUES, shares, strict=True)))
    part = split.diagonal
    assert np.bincount(part.labels).tolist() == [200] * 3 and split.rows("diagonal")["row"].is_unique
    assert (part.cells == part.labels[:, None]).mean(axis=0) == pytest.approx(shares, abs=0.5 / 200)
    for label, cell in itertools.product(range(3), itertools.product(range(3), repeat=3)):
        chances = [
            share if own == label else (1 - share) / 2 for own, share in zip(cell, shares, strict=True)
        ]
        count = ((part.cells == cell).all(axis=1) & (part.labels == label)).sum()
        assert count == pytest.approx(200 * np.prod(chances), abs=1.5)
    stored = dataset.table.loc[split.rows("diagonal")["row"]]
    for place, cue in enumerate(CUES):
        assert (np.array(split.class_names[cue], int)[part.cells[:, place]] == stored[cue]).all()


def test_predictivities_of_1_give_the_papers_split_and_others_leave_full_and_test_alone(dataset):
    paper, noisy = split_of(dataset), split_of(dataset, a=0.7)
    assert split_of(dataset, a=1, b=1.0).table.equals(paper.table)
    for part in ("full", "test"):
        assert noisy.rows(part)["row"].tolist() == paper.rows(part)["row"].tolist()
        assert (getattr(noisy, part).labels == getattr(paper, part).labels).all()
    assert not set(noisy.rows("diagonal")["row"]) & set(noisy.rows("test")["row"])


def test_a_thin_cell_shrinks_the_part_and_keeps_the_shares(dataset):
    table = dataset.table
    rare = (table["a"] != table["b"]) & (table["row"] % 12 > 0)
    ruled = replace(SETTINGS, min_per_cell=1, predictivity={"a": 0.5})
    thinned = Dataset(dataset.images, table[~rare])
    rules = dict.fromkeys(CUES, CueRule(values=[0, 1, 2]))
    pools = sort_into_cells(thinned, CUES, rules, None, ruled).train
    thinnest = min(len(places) for (a, b, c), places in pools.items() if a != b == c)
    part = make_split(thinned, CUES, ruled, rules=rules).diagonal
    # Each wrong class of `a` takes a quarter of a label's pictures.
    assert np.bincount(part.labels) == pytest.approx([4 * thinnest] * 3, abs=2)
    assert (part.cells[:, 0] == part.labels).sum() == pytest.approx(len(part) / 2, abs=1.5)


def test_only_a_split_with_labels_of_its_own_needs_format_2(dataset, tmp_path):
    for version, split in ((1, split_of(dataset)), (2, split_of(dataset, a=0.6, b=0.6, c=0.6))):
        write_split(split, tmp_path / "split.csv")
        assert json.loads((tmp_path / "split.json").read_text())["format"] == version
        assert (
            read_split(tmp_path / "split.csv", dataset.images).diagonal.labels == split.diagonal.labels
        ).all()


def test_balance_finds_the_information_that_a_predictivity_leaves(dataset):
    found = balance_of_split(split_of(dataset, a=0.8)).query("part == 'diagonal' and against == 'label'")
    left = np.log(3) + 0.8 * np.log(0.8) + 0.2 * np.log(0.1)
    assert found.set_index("second")["mi"][CUES].tolist() == pytest.approx([left, np.log(3), np.log(3)])
    assert "(label)" not in set(found["second"])


def test_a_leak_into_the_diagonal_cells_takes_only_pictures_that_belong_there(dataset):
    split = split_of(dataset, a=0.5, b=0.5, c=0.5)
    leaked, _ = with_leak(split.diagonal, split.test, 1.0)
    assert (leaked.cells == leaked.labels[:, None]).all()


@pytest.mark.parametrize(
    ("predictivity", "message"),
    [
        ({"d": 0.9}, "no cue 'd'"),
        ({"a": 0.2}, "from chance"),
        (dict.fromkeys(CUES, 0.33), "nothing to learn"),
    ],
)
def test_a_predictivity_that_leaves_the_control_meaningless_is_refused(dataset, predictivity, message):
    with pytest.raises(InputError, match=message):
        split_of(dataset, **predictivity)


def test_x_and_y_say_where_the_sprite_is_in_its_picture(tmp_path):
    prepare_dsprites(*render_dsprites(2), tmp_path, 64, axes=["x", "y"])
    sprites = Dataset.open(tmp_path)
    rows = sprites.table[::37]
    masks = sprites.images.read(rows["row"].to_numpy())[..., 0] > 0
    for cue, across in (("x", 1), ("y", 2)):
        weights = masks.sum(axis=across)
        centres = weights @ (np.arange(64) + 0.5) / weights.sum(axis=1)
        assert centres == pytest.approx(16 + 32 * rows[cue].to_numpy(), abs=2.5)  # A heart is lopsided.
