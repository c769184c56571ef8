"""What a user of Snakemake is used to typing, and the commands that take a folder of results."""

import json
import shutil
import sys

import pytest
from projects import OWN_WEIGHTS, run

from wcst.config.load import load_config
from wcst.engine.command import read_overrides
from wcst.engine.provenance.records import read_record
from wcst.errors import InputError

BENCHMARKED = """
rule count:
    input: "results/own/tables/preference.csv"
    output: "results/own/count.txt"
    benchmark: "results/own/benchmarks/count.tsv"
    log: "results/own/count.log"
    shell: "wc -l {input} > {output} 2> {log}"
"""


def listed(project, kind):
    lines = project.snakemake("--list-changes", kind).splitlines()
    return {line.removeprefix("results/own/") for line in lines if line.startswith("results/")}


def test_list_changes_names_the_results_whose_own_code_params_or_input_changed(own):
    assert listed(own, "params") == set()
    own.edit("src/wcst/experiments/preference/figure.py")
    own.configure({"figures": {"learning_curves": {"width": 5}}})
    own.edit("table.csv", "\n", "\r\n")
    assert listed(own, "code") == {"figures/preference.png", "figures/preference.pdf"}
    assert listed(own, "params") == {"figures/learning_curves.png", "figures/learning_curves.pdf"}
    assert {path.rpartition("/")[0] for path in listed(own, "input")} == {"data/dots"}


def test_touch_is_refused_and_points_to_keep(own):
    own.edit("nets.py")
    assert "`wcst keep" in own.snakemake("--touch", status=1).splitlines()[-1]


def test_a_benchmark_and_a_log_among_the_results_need_no_record_but_a_stray_file_does(own):
    own.edit("Snakefile", new=BENCHMARKED)
    own.snakemake("results/own/count.txt")
    assert (own.results / "benchmarks/count.tsv").exists()
    (own.results / "benchmarks/stray.tsv").touch()
    problems = own.wcst("verify", "results/own", status=1).splitlines()[:-1]
    assert problems == ["results/own/benchmarks/stray.tsv: has no record"]


def test_config_takes_a_null_and_is_itself_blamed_for_its_mistakes(own):
    assert own.planned("--config", "datasets={dsprites: {cue_sets: {without_dominant: null}}}") == set()
    said = own.snakemake("--dry-run", "--config", "preference={epochs: many}", status=1)
    assert "error: --config: preference.epochs: should be a valid integer" in said


def test_config_is_read_as_a_studys_file_is():
    overrides = read_overrides(
        ["name=010", "architectures={a: {options: {x: 1e-5}}}", "architectures={b: ~}"]
    )
    assert overrides == {"name": "010", "architectures": {"a": {"options": {"x": 1e-5}}, "b": None}}
    for mistake in ("seeds", "seeds=[0, 1"):
        with pytest.raises(InputError, match="--config seeds"):
            read_overrides([mistake])


def test_estimate_takes_a_folder_of_results_and_config(own):
    def trained(*arguments):
        return json.loads(own.wcst("estimate", "--json", *arguments))["trained_expected"]

    epochs = load_config([own.folder / "config.yaml", own.folder / "studies/smoke.yaml"]).preference.epochs
    more = trained("results/own", "--config", f"preference={{epochs: {2 * epochs}}}", "seeds=[0, 1, 2]")
    assert more == 6 * trained("smoke", "my.yaml") > 0


def test_a_folder_of_results_stands_for_the_settings_that_it_last_ran_with(mini):
    """This study takes a cue set of config.yaml away, and has a source by its path."""
    (mini.folder / "my.yaml").unlink()
    assert mini.wcst("status", "results/mini") == "results/mini: everything is up to date.\n"
    mini.edit("src/wcst/networks/models/vit.py")
    assert "wcst.networks.models.vit (2 jobs)" in mini.wcst("keep", "mini", "--reason", "an unused constant")
    assert "holds no study's settings" in mini.wcst("status", "photos", status=2)


@pytest.mark.parametrize(("is_deleted", "change"), [(False, {"seed": 1}), (True, {"train_share": 0.6})])
def test_keep_adopts_no_run_whose_split_would_now_be_another(own, is_deleted, change):
    if is_deleted:
        shutil.rmtree(own.results / "splits")
        shutil.rmtree(own.results / "measurements")
    own.configure({"split": change})
    assert "results of 0 jobs" in own.wcst("keep", "smoke", "my.yaml", "--dry-run")


def script(project, name, *arguments, status=0):
    command = [sys.executable, f"workflow/scripts/{name}.py", *arguments]
    return run(command, project.folder, status)


def everything_but_the_scratch_folder(project):
    paths = (project.folder / "results").rglob("*")
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file() and "alone" not in path.parts}


def test_a_script_runs_alone_from_a_record_to_the_same_bytes_and_touches_no_result(own):
    before = everything_but_the_scratch_folder(own)
    for name, result in (("train", OWN_WEIGHTS), ("prepare_table", "results/own/data/dots/cues.csv")):
        again = own.results / ".work/alone" / read_record(own.folder / result)["path"]
        assert f"writing {again}" in script(own, name, result)
        assert again.read_bytes() == (own.folder / result).read_bytes()
    assert own.trainings == 2 and everything_but_the_scratch_folder(own) == before


def test_a_script_that_is_given_anothers_result_names_that_other(own):
    assert "Run workflow/scripts/train.py for it" in script(own, "collect", OWN_WEIGHTS, status=2)
    (own.results / "tables/preference.csv").unlink()
    said = script(own, "summarize", "results/own/tables/preference_summary.csv", status=2)
    assert "tables/preference.csv is missing" in said
