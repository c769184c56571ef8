"""studies/sweep.yaml at a size for tests: run, opened in Python, and compared."""

import re
import shutil
import sys
import tarfile
from collections import Counter

import pytest
import torch
from browser import look_at
from projects import REPOSITORY, Project, built_once, run

import wcst
from wcst.cli.compare import compare
from wcst.config.load import study_files
from wcst.engine.provenance.export import export
from wcst.engine.survey import survey
from wcst.home import Home

RATE, COLOR = "architectures.resnet20.learning_rate", "datasets.dsprites.cue_sets.all.predictivity.color"
SMALL = f"""
seeds: [0]
image_size: 16
datasets: {{dsprites: {{positions: 2, test_per_cell: 10}}}}
split: {{diagonal_size: 120, full_size: 9}}
architectures: {{resnet20: {{options: {{width: 2}}}}}}
preference: {{epochs: 2, batch_size: 16, curve_points: 2}}
sweep: {{{COLOR}: [0.6, 1]}}
controls: {{doublings: 0}}
style: {{dpi: 40}}
compute: {{device: cpu}}
"""


class Swept(Project):
    @classmethod
    def small(cls, folder):
        folder.mkdir()
        (folder / "small.yaml").write_text(SMALL)
        return cls(folder, "sweep")

    def snakemake(self):
        return self.wcst("run", "sweep", "small.yaml")


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    return built_once(tmp_path_factory, "sweep", Swept.small)


@pytest.fixture(scope="module")
def study(swept):
    return wcst.load_study(swept.results)


@pytest.fixture
def released(tmp_path):
    with tarfile.open(REPOSITORY / "tests/formats/1/study.tar.gz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old/results/released"


def jobs_after(swept, folder, monkeypatch, changes, base="sweep"):
    monkeypatch.chdir(shutil.copytree(swept.folder, folder / "copy"))
    (folder / "more.yaml").write_text(changes)
    return survey(study_files([base, "small.yaml", str(folder / "more.yaml")], Home.installed())[1:])


def test_each_row_of_the_table_is_the_score_of_that_points_model_on_its_split(study):
    table, weights = study.table("preference"), set()
    assert list(table)[:8] == [
        "dataset",
        "cue_set",
        "architecture",
        "seed",
        RATE,
        COLOR,
        "measure",
        "accuracy",
    ]
    for (rate, share), rows in table.groupby([RATE, COLOR]):
        split = study.split("dsprites", "all", at={COLOR: share})
        assert (split.diagonal.cells == split.diagonal.labels[:, None]).mean(axis=0).tolist() == [share, 1]
        model = study.model("dsprites", "all", "resnet20", 0, at={RATE: rate, COLOR: share})
        assert wcst.unbiased_accuracy(model, split.test) == dict(rows[["measure", "accuracy"]].to_numpy())
        weights.add(next(model.parameters()).sum().item())
    assert len(weights) == 4


def test_a_point_trains_with_its_own_rate_and_the_architectures_schedule(study):
    at = {RATE: 0.003, COLOR: 0.6}
    again = wcst.build_model("resnet20", 3, image_size=16, width=2)
    settings = wcst.TrainSettings(2, 16, learning_rate=0.003, schedule="cosine")
    wcst.train(again, study.split("dsprites", "all", at=at).diagonal, settings, device="cpu")
    stored = study.model("dsprites", "all", "resnet20", 0, at=at)
    assert all(map(torch.equal, stored.parameters(), again.parameters()))


def test_a_new_value_trains_only_its_points_and_an_untouched_model_once_a_split(swept, tmp_path, monkeypatch):
    changes = f"{{sweep: {{{RATE}: [0.01, 0.001, 0.003]}}, run: {{architectures: [resnet20, ffnet]}}}}"
    stale = jobs_after(swept, tmp_path, monkeypatch, changes).stale
    trained = [job.settings for job in stale if job.runs_model]
    assert Counter(
        (each["architecture"]["model"], each["optimizer"]["learning_rate"]) for each in trained
    ) == {
        ("resnet20", 0.01): 2,
        ("ffnet", 0.001): 2,
    }
    assert not [job for job in stale if job.rule.startswith("split")]


def test_the_study_without_its_sweep_is_trained_already_and_probes_keep_their_rate(
    swept, tmp_path, monkeypatch
):
    changes = "sweep: null\nrun: {experiments: [preference, basin, counterexamples]}\nfurther: {seeds: [0]}"
    changes += "\ndatasets: {dsprites: {target: shape}}"
    found = jobs_after(swept, tmp_path, monkeypatch, changes)
    assert [job in found.stale for job in found.jobs if job.rule == "train"] == [False]
    schedules = {job.rule: job.settings["optimizer"].get("schedule") for job in found.jobs if job.runs_model}
    assert schedules == {
        "train": "cosine",
        "add_counterexamples": "cosine",
        "train_solution": None,
        "measure_basin": None,
    }


def test_the_report_tells_each_point_apart(swept):
    page = look_at(swept.results / "report.html")
    assert page.figures == 5 and "When does a more reliable cue overtake" in page.text
    assert (
        "0.003, predictivity of color 0.6: when the label is given by color on 60% and shape on 100%"
        in page.text
    )
    assert "resnet20, at learning rate 0.003, predictivity of color 1: undecided" in page.text


def test_the_manuals_example_runs(swept, tmp_path, monkeypatch, capsys):
    manual = (REPOSITORY / "docs/library.md").read_text()
    (example,) = (code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "load_study" in code)
    shutil.copytree(swept.results, tmp_path / "results/sweep")
    monkeypatch.chdir(tmp_path)
    exec(example, names := {})
    best = names["study"].table("preference").query("measure == 'shape'")["accuracy"].max()
    assert f"'shape': {best}" in capsys.readouterr().out
    pdf = (tmp_path / "predictivity.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 237.6 " in pdf and b"/Type3" not in pdf


@pytest.mark.parametrize("compact", [False, True])
def test_an_export_is_plotted_without_torch_and_has_no_models(swept, tmp_path, compact):
    export(swept.results, tmp_path / "export", compact=compact)
    code = (
        "import sys, wcst; wcst.plot(wcst.load_study('export'), 'preference'); print('torch' in sys.modules)"
    )
    assert run([sys.executable, "-c", code], tmp_path).strip() == "False"
    with pytest.raises(wcst.InputError, match="an export holds no data"):
        wcst.load_study(tmp_path / "export").model("dsprites", "all", "resnet20", 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.table("prefs"), "no table 'prefs'. Choose from: claims, "),
        (lambda s: wcst.plot(s, "basin"), "no figure 'basin'. Choose from: learning_curves, predictivity, "),
        (lambda s: wcst.plot(s, "preference", width=0), "width must be a number from 2"),
        (lambda s: s.split("faces", "all"), "no data set 'faces'. Choose from: dsprites."),
        (lambda s: s.model("dsprites", "all", "vit", 0), "no architecture 'vit'. Choose from: resnet20."),
        (lambda s: s.model("dsprites", "all", "resnet20", 1), "no seed 1. Choose from: 0."),
        (lambda s: s.split("dsprites", "all", at={"rate": 1}), f"Choose from: {RATE}, {COLOR}."),
        (lambda s: s.split("dsprites", "all", at={COLOR: 0.9}), "Choose from: 0.6, 1.0."),
        (
            lambda s: s.model("dsprites", "all", "resnet20", 0, at={COLOR: 1}),
            f"{RATE} is one of [0.001, 0.003]",
        ),
        (lambda s: wcst.load_study(s.folder.parent), "holds no study's results. Choose from: "),
    ],
)
def test_a_wrong_name_gets_the_right_ones(study, call, message):
    with pytest.raises(wcst.InputError, match=re.escape(message)):
        call(study)


def test_a_released_study_opens(released):
    study = wcst.load_study(released)
    scores = wcst.unbiased_accuracy(study.model("dots", "all", "ffnet", 1), study.split("dots", "all").test)
    assert scores == dict(study.table("preference").query("seed == 1")[["measure", "accuracy"]].to_numpy())
    assert wcst.plot(study, "preference", width=3.3).get_figwidth() == 3.3


def test_compare_takes_files_folders_exports_and_the_released_format(swept, released, monkeypatch, capsys):
    def said(*studies):
        compare(*map(str, studies))
        return " ".join(capsys.readouterr().out.split())

    monkeypatch.chdir(released.parents[2])
    shutil.copytree(swept.results, "results/sweep")
    export(swept.results, released.parents[2] / "export", compact=True)
    same = said("sweep", "export")
    assert "No setting differs." in same and same.count(" 0.000 none 1") == 4 * 3 and "Not paired" not in same
    edited = said(REPOSITORY / "studies/sweep.yaml", released)
    assert "results/sweep was made with another seeds, image_size," in edited and "image_size 16 8" in edited
    assert "only B has dataset dots" in edited and "No result can be paired" in edited
    unrun = said("sweep", "demo")
    assert f"{RATE} swept over [0.001, 0.003] 0.001" in unrun and "demo has no results" in unrun
    with pytest.raises(wcst.InputError, match="both mean results/sweep"):
        said("sweep", "results/sweep")
