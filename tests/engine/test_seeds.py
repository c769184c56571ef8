"""Each seed's own split, and the repairs, through the pipeline."""

import pytest

import wcst
from wcst.engine.provenance.records import read_record


def test_each_seed_has_its_own_split_which_its_runs_share_and_the_table_names(built_mini):
    study = wcst.load_study(built_mini.results)
    table, splits = study.table("preference"), [study.split("utkface", "all", seed=seed) for seed in (0, 1)]
    assert splits[0].class_names != splits[1].class_names
    assert set(splits[0].rows("test")["source"]) != set(splits[1].rows("test")["source"])
    assert study.split("utkface", "all").table.equals(splits[0].table)
    for _, row in table.query("measure == 'gender'").iterrows():
        split = study.split("utkface", "all", at=row)
        assert split.table.equals(splits[row["seed"]].table) and row["pairing"] == split.pairing_in_words
        model = study.model("utkface", "all", row["architecture"], row["seed"])
        assert wcst.unbiased_accuracy(model, split.test)["gender"] == pytest.approx(row["accuracy"])
    with pytest.raises(wcst.InputError, match="no seed 5"):
        study.split("utkface", "all", seed=5)


def test_a_probes_repeat_has_the_split_of_that_seed(smoke):
    smoke_repeat = smoke.results / "measurements/measure_basin/dsprites/all/resnet20/color/repeat3.csv"
    planned = smoke.planned(smoke_repeat.relative_to(smoke.folder))
    assert "split_for_repeat/dsprites/all/3" in planned


def test_a_run_that_has_not_learned_trains_on_and_the_table_has_its_epochs(own):
    slow = {"architectures": {"net": {"learning_rate": 1e-9}}, "controls": {"doublings": 2}}
    own.configure(slow)
    own.snakemake()
    run = wcst.load_study(own.results).table("preference").iloc[0]
    assert (run["epochs"], run["learned"], own.trainings) == (4 * 3, False, 1 + 1)
    assert run["training_error"] > 0.05
    assert "has not learned its task" in (own.results / "report.html").read_text()

    own.configure({"sweep": {"preference.epochs": [3]}})
    own.snakemake("results/own/tables/preference.csv")
    assert read_record(own.results / "runs/dots/all/net/seed0/accuracy.csv")["settings"]["doublings"] == 0
