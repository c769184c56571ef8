import numpy as np
import pandas as pd
import pytest

from wcst import CueRule, Dataset, InputError, SplitSettings, make_split
from wcst.csvfile import read_csv, write_csv
from wcst.data.splits.facts import describe_split
from wcst.data.splits.split import read_split, write_split


def random_dataset(seed, count=3000, groups=None):
    """A tenth of the pictures are copies, with labels of their own."""
    random = np.random.default_rng(seed)
    images = random.integers(256, size=(count, 2, 2, 3), dtype=np.uint8)
    images[: count // 10] = images[-(count // 10) :]
    cues = {
        "a": random.choice(["x", "y", "z", "rare"], count, p=[0.4, 0.3, 0.25, 0.05]),
        "b": random.choice([10, 20, 30], count, p=[0.5, 0.3, 0.2]),
        "c": random.normal(size=count),
    }
    return Dataset.from_arrays(images, cues, groups)


@pytest.mark.parametrize("seed", range(6))
def test_the_parts_are_balanced_capped_and_share_no_picture_with_test(seed):
    cues, settings = ["a", "b", "c"][: 2 + seed % 2], SplitSettings(seed, 0.7, 100, 300, 7, 1)
    dataset = random_dataset(seed)
    split = make_split(dataset, cues, settings)
    assert split.classes == 3
    assert split.diagonal.on_diagonal.all()
    for part, cells, most in ((split.diagonal, 3, 100), (split.full, 3 ** len(cues), 300)):
        counts = np.unique(part.cell_numbers, return_counts=True)[1]
        assert (len(counts), len(set(counts))) == (cells, 1)
        assert len(part) <= most
    assert set(np.bincount(split.test.cell_numbers)) <= set(range(1, 8))
    trained = {image.tobytes() for image in (split.diagonal + split.full).pixels}
    assert not trained & {image.tobytes() for image in split.test.pixels}

    # Every copy of a picture that is used has the class that the split gives it.
    used = split.table.assign(picture=dataset.table["picture"].to_numpy()[split.table["row"]])
    copies = used.merge(dataset.table, on="picture", suffixes=("", "_value"))
    assert (np.array(split.class_names["a"])[copies["a"]] == copies["a_value"]).all()


def test_a_group_stays_in_one_pool_also_through_copies():
    """Groups 2n and 2n + 1 share one picture, and so are one patient under two names."""
    groups, cues = np.arange(2000) // 10, {"a": np.arange(2000) % 2, "b": np.arange(2000) // 2 % 2}
    images = np.random.default_rng(0).integers(256, size=(2000, 2, 2, 3), dtype=np.uint8)
    images[12::20] = images[::20]
    split = make_split(Dataset.from_arrays(images, cues, groups), ["a", "b"])
    test, training = (set(groups[split.rows(part)["row"]] // 2) for part in ("test", "full"))
    assert len(test) > 10 and len(test | training) == 100 and not test & training


def test_classes_are_the_most_frequent_values_or_those_named():
    dataset = random_dataset(0)
    assert make_split(dataset, ["a", "b"], classes=2).class_names == {"a": ["x", "y"], "b": ["10", "20"]}
    rules = {"a": CueRule(values=["z", "x"]), "c": CueRule(edges=[0.5])}
    assert make_split(dataset, ["a", "c"], rules=rules).class_names == {
        "a": ["z", "x"],
        "c": ["under 0.5", "0.5 and over"],
    }


def test_an_ordered_cue_is_cut_at_the_median_with_ties_going_low():
    images = np.random.default_rng(0).integers(256, size=(1000, 2, 2, 3), dtype=np.uint8)
    cues = {"age": np.repeat([1, 2, 3], [400, 200, 400]), "side": np.tile(["l", "r"], 500)}
    split = make_split(
        Dataset.from_arrays(images, cues), ["age", "side"], rules={"age": CueRule(ordered=True)}
    )
    assert split.class_names["age"] == ["under 3", "3 and over"]


@pytest.mark.parametrize(
    ("cues", "options", "message"),
    [
        (["a", "bb"], {}, "Did you mean 'b'"),
        (["a"], {}, "two or more"),
        (["a", "b"], {"classes": 4}, "'b' has 3 of the 4"),
        (["a", "b"], {"rules": {"a": CueRule(values=["x", "w"])}}, "no value 'w'"),
        (["a", "b"], {"settings": SplitSettings(min_per_cell=100)}, r"cell \(a = z, b = 30\).*Add images"),
    ],
)
def test_what_cannot_be_split_is_named(cues, options, message):
    with pytest.raises(InputError, match=message):
        make_split(random_dataset(0), cues, **options)


def test_too_many_cells_are_refused():
    random = np.random.default_rng(0)
    images = random.integers(256, size=(500, 2, 2, 3), dtype=np.uint8)
    dataset = Dataset.from_arrays(images, {cue: random.integers(11, size=500) for cue in "abcd"})
    with pytest.raises(InputError, match="14,641 cells"):
        make_split(dataset, list("abcd"))


def test_a_split_reads_back_whole_and_tells_what_follows_the_label(tmp_path):
    dataset = random_dataset(0)
    dataset.table["twin"] = dataset.table["a"]
    split = make_split(dataset, ["a", "b"], classes=2)
    write_split(split, tmp_path / "all.csv")
    again = read_split(tmp_path / "all.csv", dataset.images)
    assert (again.test.pixels == split.test.pixels).all() and again.class_names == split.class_names
    facts = describe_split(split, {}, {"twin": CueRule()})
    assert facts.loc[facts["fact"] == "residue share", "value"].tolist() == [1, 0]


def test_text_stays_text_in_a_csv_file(tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "007", "1e3", "true", "NA", "'quoted", "a,b", 'é"$<']
    table = pd.DataFrame({"=name": texts, "number": -1.5})
    write_csv(tmp_path / "t.csv", table)
    assert read_csv(tmp_path / "t.csv").to_dict("list") == table.to_dict("list")
    assert not any(line[0] in "=+-@" for line in (tmp_path / "t.csv").read_text().splitlines())
