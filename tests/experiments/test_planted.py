"""Each experiment on images with an easy and a hard cue, where the answer is known."""

import numpy as np
import pandas as pd
import pytest
import torch
from made_up import planted, planted_split
from torch import nn

import wcst
from wcst.data.splits.cells import sort_into_cells
from wcst.data.splits.replicates import draw_replicate
from wcst.experiments.balance.measure import balance_of_dataset, balance_of_split
from wcst.experiments.counterexamples.measure import reachable, with_counterexamples
from wcst.experiments.decodability.measure import decodability
from wcst.experiments.leak.measure import copied_share, with_crop_part1, with_leak


@pytest.fixture(scope="module")
def split():
    return planted_split()


def trained_on(data, epochs=15):
    model = wcst.build_model("ffnet", 2, image_size=8, hidden=[32])
    wcst.train(model, data, wcst.TrainSettings(epochs, 50, learning_rate=0.005, precision="float32"))
    return model


def test_balance_rates_both_cues_equal_on_the_diagonal_and_the_network_takes_the_easy_one(split):
    audit = balance_of_split(split)
    scores = audit[audit["against"] == "label"].set_index("second")
    assert scores.loc[["easy", "hard"], "nmi"].tolist() == pytest.approx([1, 1])
    assert scores.loc["brightness", "stands_out"]
    assert audit.loc[audit["part"] == "full", "mi"].tolist() == pytest.approx([0])
    expected = {"diagonal": 1, "easy": 1, "hard": 0.5}
    assert wcst.unbiased_accuracy(trained_on(split.diagonal), split.test) == pytest.approx(expected, abs=0.02)


def test_balance_refuses_a_split_whose_cues_are_not_equal(split):
    table = split.table.copy()
    table.loc[:5, "hard"] = 1
    with pytest.raises(AssertionError, match="unfair"):
        balance_of_split(wcst.Split(split.images, table, split.class_names))


def test_as_it_comes_the_label_goes_with_brightness_and_not_with_the_other_cue():
    audit = balance_of_dataset(wcst.Dataset.from_arrays(*planted()), "easy", most=500)
    stands_out = audit[audit["against"] == "label"].set_index("second")["stands_out"]
    assert stands_out["brightness"] and not stands_out["hard"]


@pytest.mark.parametrize("share", [0, 0.005, 0.1, 0.5])
def test_counterexamples_keep_the_total_and_are_labelled_by_the_target(split, share):
    mixed = with_counterexamples(split.diagonal, split.full, "hard", share)
    assert np.bincount(mixed.labels).tolist() == [100, 100]
    assert (~mixed.on_diagonal).sum() == round(200 * share)
    assert (mixed.labels == mixed.cells[:, 1]).all()


def test_a_share_that_there_are_no_pictures_for_gives_way_to_the_largest_that_there_are(split):
    assert reachable([0, 0.05, 0.2, 0.5], split.diagonal, split.full[::10]) == [0, 0.05, 0.1]


def test_enough_counterexamples_break_the_shortcut(split):
    model = trained_on(with_counterexamples(split.diagonal, split.full, "hard", 0.5), epochs=60)
    assert wcst.unbiased_accuracy(model, split.test) == pytest.approx(
        {"diagonal": 1, "easy": 0.5, "hard": 1}, abs=0.05
    )


@pytest.mark.parametrize(("sees_hard", "expected"), [(True, 1), (False, 0.5)])
def test_a_probe_tells_an_unused_cue_from_an_unlearned_one(split, sees_hard, expected):
    hidden, head = nn.Linear(192, 2, bias=False), nn.Linear(2, 2, bias=False)
    with torch.no_grad():
        hidden.weight.zero_()
        hidden.weight[0, 0], hidden.weight[1, 2 * 64 + 3 * 8 + 3] = 1, float(sees_hard)
        head.weight.copy_(torch.tensor([[-1.0, 0], [1, 0]]))
    model = nn.Sequential(nn.Flatten(), hidden, head)
    assert wcst.unbiased_accuracy(model, split.test)["hard"] == 0.5
    assert decodability(model, split.full, split.test) == {"easy": 1, "hard": expected}


def test_two_cues_that_add_up_in_one_pairing_cancel_in_the_other():
    """Both cues brighten the picture, and brightness is all that there is to see."""
    random = np.random.default_rng(0)
    first, second = random.integers(2, size=(2, 2000))
    images = random.integers(20, size=(2000, 8, 8, 3)) + 100 * (first + second)[:, None, None, None]
    dataset = wcst.Dataset.from_arrays(images.astype(np.uint8), {"first": first, "second": second})
    settings, rules = (
        wcst.SplitSettings(diagonal_size=200),
        dict.fromkeys(dataset.cues, wcst.CueRule(values=[0, 1])),
    )
    cells = sort_into_cells(dataset, dataset.cues, rules, None, settings)
    splits = [draw_replicate(dataset, cells, settings, seed) for seed in (0, 1)]
    scores = [wcst.unbiased_accuracy(trained_on(split.diagonal), split.test)["diagonal"] for split in splits]
    assert scores == pytest.approx([1, 0.5], abs=0.08)
    assert splits[1].class_names["second"] == ["1", "0"]


def test_a_leak_lifts_a_model_that_only_memorises_by_its_share_of_the_gap(split):
    class Memory(nn.Module):
        def forward(self, x):
            pixels = ((x + 1) * 127.5).round().byte().permute(0, 2, 3, 1).numpy()
            return torch.eye(2)[[known.get(image.tobytes(), 0) for image in pixels]]

    known = {
        image.tobytes(): label
        for image, label in zip(split.diagonal.pixels, split.diagonal.labels, strict=True)
    }
    for share in (0, 0.4):
        test, reached = with_leak(split.diagonal, split.test, share)
        assert (len(test), reached) == (100, share)
        assert wcst.unbiased_accuracy(Memory(), test)["diagonal"] == pytest.approx(0.5 + share / 2)


def test_the_share_that_copies_leak_is_that_of_a_simulated_split_by_file():
    images, cues = planted(600)
    random = np.random.default_rng(0)
    # Only some pictures have copies, and more of those on the diagonal.
    rows = np.repeat(np.arange(600), random.integers(1, 3 + (cues["easy"] == "red") * (cues["hard"] == "on")))
    dataset = wcst.Dataset.from_arrays(images[rows], {cue: values[rows] for cue, values in cues.items()})
    rules = {"easy": wcst.CueRule(values=["dim", "red"]), "hard": wcst.CueRule(values=["off", "on"])}
    cells = sort_into_cells(dataset, dataset.cues, rules, None, wcst.SplitSettings())
    files = rows[((cues["easy"] == "red") == (cues["hard"] == "on"))[rows]]
    draws = random.random((300, len(files))) < 0.7
    simulated = np.concatenate([np.isin(files[~trained], files[trained]) for trained in draws]).mean()
    assert copied_share(dataset.table, cells, 0.7) == pytest.approx(simulated, abs=0.01)


def test_the_papers_faces_list_the_early_files_twice_however_often_the_source_has_them():
    names = ["20_0_0_20170111235959000.jpg", "20_0_0_20170112000000000.jpg"]
    for times in (1, 4):
        assert with_crop_part1(pd.DataFrame({"source": times * names}))["source"].tolist() == [
            *names,
            names[0],
        ]
