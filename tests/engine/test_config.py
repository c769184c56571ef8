import dataclasses
import json
import re
import sys
from collections import Counter

import pytest
import yaml
from projects import REPOSITORY, run, wcst

import wcst as library
from wcst.config.load import load_config, study_files
from wcst.engine.survey import survey
from wcst.home import Home

HOME = Home.installed()


def config(*studies, **overrides):
    return load_config(study_files(studies, HOME), overrides)


def jobs(*studies):
    return survey(study_files(studies, HOME)[1:]).jobs


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: [1]", "my.yaml: seed: there is no such key. Did you mean 'seeds'?"),
        ("preference: {epoch: 3}", "preference.epoch: there is no such key. Did you mean 'epochs'?"),
        ("preference: {epochs: many}", "preference.epochs: should be a valid integer"),
        ("preference: {epochs: true}", "a number is needed"),
        ("seeds: 3", "seeds: should be a valid list"),
        ("seeds: [1, 1]", "listed twice"),
        ("name: ../up", "becomes a file name"),
        ("run: {architectures: [resnet21]}", "no architecture 'resnet21'. Did you mean 'resnet20'?"),
        ("run: {architectures: ['nowhere:net']}", "no module 'nowhere'"),
        ("run: {experiments: [basins]}", "Did you mean 'basin'?"),
        ("architectures: {vit: {options: {widht: 3}}}", "Did you mean 'width'?"),
        ("datasets: {dsprite: {source: rendered}}", "Did you mean 'dsprites'?"),
        ("datasets: {dsprites: {cue_sets: {all: {cues: [colour, shape]}}}}", "Did you mean 'color'?"),
        ("datasets: {dsprites: {source: gone.npz}}", "gone.npz does not exist"),
        (f"datasets: {{dsprites: {{source: my.yaml, sha256: {'a' * 64}}}}}", "the checksum of my.yaml is"),
        ("figures: {preferences: {width: 3}}", "Did you mean 'preference'?"),
        ("a:\n\tb: 1", "my.yaml, line 2"),
        ("- a", "must hold keys"),
        ("seeds: [1]\nseeds: [2]", "line 2: the key 'seeds' is there twice"),
        ("datasets: {dsprites: {cues: {scale: {values: [0.5, 1]}}}}", "Add `edges: null`"),
        ("datasets: {dsprites: {cues: {shape: {values: [yes, no]}}}}", "Quote them"),
    ],
)
def test_a_mistake_is_named_with_the_way_out(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(library.InputError, match=re.escape(message)):
        jobs("smoke", "my.yaml")


def test_both_commands_give_the_message_without_a_traceback(tmp_path):
    (tmp_path / "my.yaml").write_text("seed: [1]")
    message = "my.yaml: seed: there is no such key. Did you mean 'seeds'?"
    assert wcst(tmp_path, "run", "smoke", "my.yaml", status=2) == f"error: {message}\n"
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-n",
        "-s",
        REPOSITORY / "Snakefile",
        "--configfile",
        "my.yaml",
    ]
    assert message in run(command, tmp_path, status=1)


def test_the_paper_study_has_144_preference_runs_and_needs_at_most_100_submissions(tmp_path):
    listed = wcst(tmp_path, "run", "paper", "--dry-run", "--profile", "slurm")
    assert re.search(r"^train +144$", listed, re.MULTILINE)
    # A job outside a group is indented less, and has a time limit only if it is submitted.
    groups, singles = (
        listed.count("Group job "),
        re.findall(r"^ {4}resources:.*runtime=", listed, re.MULTILINE),
    )
    assert groups > 20 and singles and groups + len(singles) <= 100


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_study_saved_on_windows_runs(tmp_path, encoding):
    (tmp_path / "my.yaml").write_text("seeds: [0, 1]   # é\r\n", encoding)
    (tmp_path / "empty.yaml").write_text("# nothing yet\n")
    assert re.search(
        r"^train +12$", wcst(tmp_path, "run", "smoke", "my.yaml", "empty.yaml", "-n"), re.MULTILINE
    )


@pytest.mark.parametrize("study", ["paper", "laptop", "demo"])
def test_each_study_draws_the_promised_figures_and_asks_train_for_preference_runs_alone(study):
    settings = config(study)
    planned = jobs(study)
    figures = {job.name for job in planned if "png" in job.outputs}
    assert figures >= {
        "schematic",
        "samples_dsprites",
        "preference_without_dominant",
        *settings.run.experiments,
    }
    expected = len(settings.run.datasets) * 2 * 3 * len(settings.seeds)
    assert Counter(job.rule for job in planned)["train"] == expected


def test_a_users_model_is_fingerprinted_with_their_modules_that_it_imports(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/net.py").write_text("import torch, layers")
    (tmp_path / "layers.py").write_text("WIDTH = 1")
    (tmp_path / "my.yaml").write_text(
        "run: {architectures: ['scripts.net:build'], experiments: [preference]}"
    )
    run = next(job for job in jobs("smoke", "my.yaml") if job.rule == "train")
    assert {name for name in run.code if not name.startswith("wcst.")} == {
        "scripts.train",
        "scripts.net",
        "layers",
    }


def test_the_leak_feeds_nothing_but_its_own_table_and_figure():
    readers = {job.name for job in jobs("smoke") if any("leak" in str(path) for path in job.input_paths)}
    assert readers == {"leak", "leak_summary", "report"}


def test_the_librarys_defaults_are_the_papers():
    paper = yaml.safe_load((REPOSITORY / "config.yaml").read_text())
    del paper["split"]["vary"]  # `make_split` makes one split, as seed 0 has it.
    assert dataclasses.asdict(library.SplitSettings()).items() >= paper["split"].items()
    settings = library.TrainSettings()
    assert (settings.epochs, settings.batch_size) == (
        paper["preference"]["epochs"],
        paper["preference"]["batch_size"],
    )


def test_estimate_counts_the_planned_work(tmp_path):
    (tmp_path / "my.yaml").write_text("run: {architectures: [ffnet], experiments: [preference]}")
    line = re.search(r"^preference +(.*)$", wcst(tmp_path, "estimate", "smoke", "my.yaml"), re.MULTILINE)[
        1
    ].split()
    assert int(line[1]) == 2 * 3 * 96 and float(line[-1]) > 0


def test_estimate_counts_no_step_beyond_most_steps(tmp_path):
    (tmp_path / "my.yaml").write_text(
        "most_steps: 2\n"
        "seeds: [0]\n"
        "further: {seeds: [0]}\n"
        "counterexamples: {shares: [0.1, 0.2, 0.5]}\n"
        "run: {datasets: [dsprites], architectures: [resnet20], experiments: [preference, counterexamples]}\n"
    )
    stages = json.loads(wcst(tmp_path, "estimate", "paper", "my.yaml", "--json"))["stages"]
    two_batches = 2 * 500
    for stage, runs in {"preference": 2, "counterexamples": 3}.items():
        assert stages[stage]["trained"] == stages[stage]["trained_expected"] == runs * two_batches


def test_the_paper_study_trains_on_at_most_400_million_pictures_and_scores_250(tmp_path):
    counts = json.loads(wcst(tmp_path, "estimate", "--json"))
    stages = counts["stages"]
    assert stages["preference"]["trained_expected"] == 144 * 120 * 3500
    assert stages["preference"]["trained"] == 144 * 480 * 3500
    assert stages["curvature"]["scored"] > 7 * 8 * 50 * 100 * 256
    assert sum(stage["scored"] for stage in stages.values()) == counts["scored"] <= 250e6
    assert 0 < counts["trained_expected"] <= 400e6
