"""The answer at the top of a study's report takes the audit's care."""

from itertools import product

import pandas as pd

from wcst.results.report.answer import answer
from wcst.results.report.cells import Run

NAMES = {"animal": ["cat", "dog"], "ground": ["sofa", "grass"]}


def answered(says_dog, scored=False, seeds=3, pictures=200, **more):
    """`says_dog(animal, ground)` is the share of a cell that gets output 1."""
    cells = [(*cell, round(pictures * says_dog(*cell))) for cell in product((0, 1), repeat=2)]
    rows = [(a, g, said, n if said else pictures - n) for a, g, n in cells for said in (0, 1)]
    counts = pd.DataFrame(rows, columns=[*NAMES, "predicted", "pictures"])
    right = {cue: (counts[cue] == counts["predicted"]) * counts["pictures"] / pictures for cue in NAMES}
    scores = {cue: hits.sum() / 4 for cue, hits in right.items()}
    scores["diagonal"] = right["animal"][counts["animal"] == counts["ground"]].sum() / 2
    tables = {
        "preference": pd.DataFrame(
            [(seed, *score) for seed in range(seeds) for score in scores.items()],
            columns=["seed", "measure", "accuracy"],
        ).assign(architecture="net"),
        "splits": pd.DataFrame(
            [("class", cue, *name) for cue in NAMES for name in enumerate(NAMES[cue])],
            columns=["fact", "cue", "label", "name"],
        ),
    }
    tables = {name: table.assign(dataset="farm", cue_set="all") for name, table in (tables | more).items()}
    runs = [Run("farm", "all", "net", scored, counts)] * seeds
    return answer({"name": "farm", "title": None, "label": "animal"}, tables, runs)


def swayed(animal, ground):
    return 0.02 + 0.56 * animal + 0.4 * ground


def sound(animal, ground):
    return 0.02 + 0.96 * animal


def test_choosing_the_label_is_no_all_clear_while_another_cue_sways_the_model():
    headline = answered(swayed).headline
    assert headline.startswith("net chose animal. That is your label, but it is no all-clear.")
    assert "ground as a shortcut" in headline and "58% on" in headline and "(200 rows)" in headline


def test_an_all_clear_names_its_cues_and_what_was_not_tested():
    raw = {
        "part": "as it comes",
        "label": "animal",
        "factor": ["ground", "collar"],
        "adjusted": 0.7,
        "stands_out": True,
    }
    headline = answered(sound, balance_summary=pd.DataFrame(raw)).headline
    assert "That is your label. net scores 98%, and of the cues examined (ground) none" in headline
    assert headline.endswith("Not tested, though going with animal in your data: collar (0.70).")


def test_more_seeds_do_not_make_up_for_few_pictures():
    assert "cannot tell" in answered(sound, seeds=10, pictures=10).headline


def test_a_model_at_chance_is_said_to_have_chosen_nothing():
    assert answered(lambda animal, ground: 0.5 + 0.02 * animal).headline == (
        "net did no better than chance, even where the cues agree."
    )


def test_the_verdict_on_a_trained_model_does_not_depend_on_which_classes_meet():
    for says_dog in (swayed, lambda animal, ground: swayed(animal, 1 - ground)):
        assert answered(says_dog, scored=True, seeds=1).headline.startswith("net takes ground as a shortcut")


def test_a_trained_models_outputs_are_read_in_the_order_that_fits():
    found = answered(lambda *cell: 1 - sound(*cell), scored=True, seeds=1)
    assert found.headline == answered(sound, scored=True, seeds=1).headline
    assert any("fit the order dog and cat" in warning for warning in found.warnings)


def test_many_skipped_pictures_are_told_at_the_top():
    def warnings(skipped):
        counts = pd.DataFrame({"what": ["found", "skipped: not a readable image"], "count": [5000, skipped]})
        return [warning for warning in answered(sound, datasets=counts).warnings if "skipped" in warning]

    assert warnings(50) == []
    assert warnings(400)[0].startswith(
        "400 of the 5,000 images (8%) were skipped (not a readable image: 400)"
    )
