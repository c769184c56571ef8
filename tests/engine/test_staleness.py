"""What each change remakes, through plain `snakemake`. Each test has a moved copy with new file times."""

import ast
import json
import os
import re
import shutil
import time
from collections import Counter

import pytest
import yaml

REPORT = {"write_report"}
FIGURES = {"draw_schematic", "draw_faces/utkface", "draw_preference", "draw_learning_curves"}
AFTER_RUNS = REPORT | {
    *("collect_preference", "collect_counts", "collect_learning_curves", "summarize_preference"),
    *("draw_preference", "draw_learning_curves", "summarize_methods", "judge"),
}
DATA = {
    *(
        "prepare_utkface/utkface",
        "split/utkface/all",
        "split_for_seed/utkface/all/1",
        "sample/utkface",
        "draw_faces/utkface",
    ),
    *("collect_datasets", "collect_skipped", "collect_splits"),
}


def runs(architectures=("ffnet", "vit"), seeds=(0, 1)):
    return {f"train/utkface/all/{name}/{seed}" for name in architectures for seed in seeds}


def rules_in(status):
    counts = Counter()
    for rule, times in re.findall(r"^(\w+)(?: ×(\d+))?: ", status, re.MULTILINE):
        counts[rule] += int(times or 1)
    return counts


def setting(changes):
    return lambda project: project.configure(changes)


def code(module):
    return lambda project: project.edit(f"src/wcst/{module}.py")


def add_photo(project):
    (project.folder / "photos/new").mkdir()
    shutil.copy(project.folder / "photos/0_0_0_0.jpg", project.folder / "photos/new/5_1_1_999.jpg")


def edit_photo(project):
    """The same size and date, so that only the contents tell."""
    path = project.folder / "photos/0_0_0_0.jpg"
    before = path.stat()
    path.write_bytes(path.read_bytes()[:-1] + b"x")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def remove(*paths):
    def change(project):
        for path in (project.results / path for path in paths):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    return change


CHANGES = {
    "one figure's code": (
        code("experiments/preference/figure"),
        {"draw_preference"} | REPORT,
        "wcst.experiments.preference.figure",
    ),
    "one figure's settings": (
        setting({"figures": {"preference": {"width": 5}}}),
        {"draw_preference"} | REPORT,
        "figures.preference.width: 7.0 → 5.0",
    ),
    "the style's code": (code("figures/style"), FIGURES | REPORT, "wcst.figures.style"),
    "the style's settings": (setting({"style": {"dpi": 70}}), FIGURES | REPORT, "style.dpi: 60 → 70"),
    "a seed added": (
        setting({"seeds": [0, 1, 2]}),
        {"split_for_seed/utkface/all/2"} | runs(seeds=[2]) | AFTER_RUNS,
        "[0, 1] → [0, 1, 2]",
    ),
    "a seed removed": (setting({"seeds": [1]}), AFTER_RUNS, "[0, 1] → [1]"),
    "an architecture added": (
        setting({"run": {"architectures": ["ffnet", "resnet20", "vit"]}}),
        runs(["resnet20"]) | AFTER_RUNS,
        "not made yet",
    ),
    "ViT's learning rate": (
        setting({"architectures": {"vit": {"learning_rate": 0.1}}}),
        runs(["vit"]) | AFTER_RUNS,
        "architectures.vit.learning_rate: 0.005 → 0.1",
    ),
    "ViT's code": (code("networks/models/vit"), runs(["vit"]) | AFTER_RUNS, "wcst.networks.models.vit"),
    "the loop": (code("networks/training/loop"), runs() | AFTER_RUNS, "wcst.networks.training.loop"),
    "what the loop imports": (
        code("networks/training/pictures"),
        runs() | AFTER_RUNS,
        "wcst.networks.training.pictures",
    ),
    "the precision": (
        setting({"precision": "float32"}),
        runs() | AFTER_RUNS,
        "precision: auto → float32",
    ),
    "a file added to a source": (add_photo, DATA | runs() | AFTER_RUNS, "the contents of photos changed"),
    "a file changed in a source": (edit_photo, DATA | runs() | AFTER_RUNS, "the contents of photos changed"),
    "a figure deleted": (
        remove("figures/preference.pdf"),
        {"draw_preference"} | REPORT,
        "preference.pdf is missing",
    ),
    "faces allowed": (
        setting({"datasets": {"utkface": {"faces": False}}}),
        {"sample/utkface", "draw_samples/utkface"} | REPORT,
        "datasets.utkface.faces: true → false",
    ),
    "what the seeds vary": (
        setting({"split": {"vary": ["pictures"]}}),
        {"split_for_seed/utkface/all/1"} | runs(seeds=[1]) | AFTER_RUNS,
        "split.vary: [pairing, pictures] → [pictures]",
    ),
    "a limit that only refuses": (setting({"split": {"min_per_cell": 1}}), set(), "up to date"),
    "data and weights deleted": (remove("data", "runs", "splits"), set(), "up to date"),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_remakes_exactly_what_depends_on_it_and_status_says_why(mini, name):
    change, expected, cause = CHANGES[name]
    change(mini)
    status = mini.status()
    assert cause in status and rules_in(status) == Counter(job.partition("/")[0] for job in expected)
    shutil.rmtree(mini.folder / ".snakemake")
    assert mini.planned() == expected


def test_comments_layout_key_order_times_and_resources_remake_nothing(mini):
    for path in (*mini.folder.glob("src/**/*.py"), *mini.folder.glob("workflow/scripts/*.py")):
        tree = ast.parse(path.read_text())
        if ast.get_docstring(tree):
            tree.body[0].value.value = "Other words."
        path.write_text(f"# A comment.\n{ast.unparse(tree)}\n")
    mini.edit("src/wcst/progress.py")
    for name in ("config.yaml", "studies/smoke.yaml"):
        (mini.folder / name).write_text(
            yaml.safe_dump(yaml.safe_load((mini.folder / name).read_text()), sort_keys=True)
        )
    for age, pattern in enumerate(("figures/*", "tables/*", "runs/**/*", "splits/**/*", "data/**/*")):
        for path in mini.results.glob(pattern):
            os.utime(path, (time.time() + 3600 * age,) * 2)
    mini.configure({"compute": {"device": "cuda", "threads": 2}, "cluster": {"partition": "big", "gpus": 0}})
    assert mini.planned("--cores", "1") == mini.planned(profile="slurm") == set()


def test_one_call_finishes_a_change_even_with_inputs_dated_in_the_future(mini):
    mini.configure({"seeds": [0, 1, 2], "run": {"architectures": ["ffnet"]}})
    old = mini.results / "runs/utkface/all/ffnet/seed0/weights.safetensors.prov.json"
    before = old.read_bytes()
    os.utime(mini.results / "data/utkface/images.h5", (time.time() + 3600,) * 2)
    mini.snakemake()
    assert mini.planned() == set() and old.read_bytes() == before
    assert (mini.results / "tables/preference.csv").read_text().count("ffnet") == 3 * 4


def test_figures_are_redrawn_from_the_tables_alone(mini):
    before = mini.files("figures")
    shutil.rmtree(mini.folder / "photos")
    remove("../_store", *(path.name for path in mini.results.iterdir() if path.name != "tables"))(mini)
    assert mini.planned() == FIGURES | REPORT
    mini.snakemake()
    assert mini.files("figures") == before


def test_a_mix_of_versions_remakes_nothing_and_is_told(mini):
    for path in mini.results.glob("runs/utkface/all/vit/seed0/*.prov.json"):
        record = json.loads(path.read_text())
        record["packages"]["torch"] = record["behind"]["training"][0]["torch"] = "2.0.0"
        path.write_text(json.dumps(record))
    assert mini.planned() == set()
    assert "mixes versions of torch: 2.0.0" in mini.wcst("status", "smoke", "my.yaml")
    remove("tables/preference.csv")(mini)
    mini.snakemake()
    assert "mixes versions of torch: 2.0.0" in (mini.results / "report.html").read_text()


def test_kept_models_stay_and_the_records_say_so(mini):
    code("networks/training/loop")(mini)
    said = mini.wcst("keep", "smoke", "my.yaml", "--dry-run")
    assert "would pass over: code changed: wcst.networks.training.loop (4 jobs)" in said
    said = mini.wcst("keep", "smoke", "my.yaml", "--reason", "an unused constant")
    assert "passed over: code changed: wcst.networks.training.loop" in said
    assert mini.planned() == AFTER_RUNS
    mini.snakemake()
    assert "kept after a change: an unused constant" in mini.wcst(
        "why", "results/mini/figures/preference.png"
    )
    assert "were kept after a change" in (mini.results / "report.html").read_text()
    mini.wcst("verify", "results/mini")
    code("networks/training/loop")(mini)
    assert mini.planned() == runs() | AFTER_RUNS
    mini.edit("src/wcst/networks/training/loop.py", "CHANGED = 1", "")
    assert mini.planned() == AFTER_RUNS
    add_photo(mini)
    assert "--sources" in mini.wcst("keep", "smoke", "my.yaml", "--reason", "hasty", status=2)


@pytest.mark.parametrize("vary", [[], ["pictures"]])
def test_keep_adopts_no_run_whose_split_has_changed(mini, vary):
    code("networks/training/loop")(mini)
    mini.configure({"split": {"vary": vary}})
    mini.wcst("keep", "smoke", "my.yaml", "--reason", "hasty")
    assert mini.planned() & runs() == runs(seeds=[1])


def test_keep_sees_a_changed_source_when_the_data_is_gone_too(mini):
    remove("data", "splits")(mini)
    edit_photo(mini)
    assert "--sources" in mini.wcst("keep", "smoke", "my.yaml", "--reason", "hasty", status=2)
    said = mini.wcst("keep", "smoke", "my.yaml", "--reason", "one byte of padding", "--sources")
    assert "passed over: datasets.utkface.source: the contents of photos changed" in said
    assert not mini.planned() & runs()


def test_a_forced_rule_computes_and_carries_downstream_in_one_call(own):
    of_one_model = AFTER_RUNS - {"judge", "summarize_methods"}
    assert own.planned("-R", "train") == {"train/dots/all/net/0"} | of_one_model
    own.snakemake("-R", "train")
    assert own.trainings == 2 and own.planned() == set()


def test_an_outdated_figure_that_left_the_plan_is_set_aside(mini):
    mini.configure({"run": {"experiments": ["balance"]}, "split": {"seed": 1}})
    assert "no longer has" in mini.snakemake()
    assert (mini.results / ".outdated/figures/preference.png").exists()
    mini.wcst("verify", "results/mini")


def test_in_the_whole_study_the_loop_remakes_all_that_runs_a_model_and_a_probe_only_itself(smoke, tmp_path):
    project = smoke.copy(tmp_path / "copy")
    records = [json.loads(path.read_text()) for path in project.results.rglob("*.prov.json")]
    modelling = [record for record in records if "architecture" in record["settings"]]
    rules = {record["rule"] for record in modelling}
    shared = set.intersection(*(set(record["code"]) for record in modelling))
    for wing in (
        "wcst.figures",
        "wcst.results",
        "wcst.config",
        "wcst.auditing",
        "wcst.engine.staleness.judge",
    ):
        assert not [module for module in shared if module.startswith(wing)]
    code("experiments/curvature/measure_hessian")(project)
    assert rules_in(project.status()).keys() & rules == {"measure_hessian"}
    code("networks/training/loop")(project)
    planned = {job.partition("/")[0] for job in project.planned()}
    assert planned >= rules and not planned & {"render_dsprites", "split", "measure_split_balance", "sample"}
