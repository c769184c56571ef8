# A curve of low diagonal loss from the preferred cue's solution to the averted one's (Figure 7).
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, solutions_split_files, split_files
from wcst.engine.rules.job_lists import each_repeat, each_subject, first_repeat, in_shards, labels, paths
from wcst.engine.rules.model_params import model_params, training_params
from wcst.engine.rules.params import doublings, section, shard
from wcst.engine.rules.references import path_ends, runs_that_choose_the_ends, solutions_at_ends
from wcst.engine.rules.resources import with_model
from wcst.engine.staleness.params import Setting
from wcst.experiments.path.settings import Bending, Plane, Walk
from wcst.experiments.path.workload import curve_workload, plane_workload, walk_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params

PLANE_JOBS = in_shards(first_repeat(each_repeat(study)), study.path.shard_count)


rule train_curve:
    input:
        **split_files(study),
        solution=solutions_at_ends(study, rules.train_solution.output.weights),
        reference=runs_that_choose_the_ends(study, rules.train.output.table),
    output:
        curve=study.folder / "curves" / SUBJECT / "repeat{repeat}.safetensors",
    log:
        study.folder / "logs/train_curve" / SUBJECT / "repeat{repeat}.log",
    group:
        "train_curve"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "path", curve_workload),
    params:
        **training_params(study),
        path=section(study, "path", Bending),
        doublings=doublings(study),
        ends=path_ends(study),
    script:
        "../workflow/scripts/train_curve.py"


rule measure_path:
    input:
        **solutions_split_files(study),
        curve=rules.train_curve.output.curve,
    output:
        table=study.folder / "measurements/measure_path" / SUBJECT / "repeat{repeat}.csv",
    log:
        study.folder / "logs/measure_path" / SUBJECT / "repeat{repeat}.log",
    group:
        "measure_path"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "path", walk_workload),
    params:
        **model_params(study),
        path=section(study, "path", Walk),
    script:
        "../workflow/scripts/measure_path.py"


rule measure_plane:
    input:
        **solutions_split_files(study),
        curve=rules.train_curve.output.curve,
    output:
        table=study.folder / "measurements/measure_plane" / SUBJECT / "repeat{repeat}-{shard}.csv",
    log:
        study.folder / "logs/measure_plane" / SUBJECT / "repeat{repeat}-{shard}.log",
    group:
        "measure_plane"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "path", plane_workload),
    params:
        **model_params(study),
        path=section(study, "path", Plane),
        precision=study.precision,
        shard=shard(study, "path"),
    script:
        "../workflow/scripts/measure_plane.py"


# The control: the same between one end's solution and a twin, which learns the same cue from other weights.
use rule train_solution as train_twin with:
    input:
        **solutions_split_files(study),
        reference=runs_that_choose_the_ends(study, rules.train.output.table),
    output:
        weights=study.folder / "curves" / SUBJECT / "twin/weights.safetensors",
        table=study.folder / "curves" / SUBJECT / "twin/accuracy.csv",
        description=study.folder / "curves" / SUBJECT / "twin/description.csv",
    log:
        study.folder / "logs/train_twin" / SUBJECT / "twin.log",
    group:
        "train_twin"
    params:
        cue=None,
        ends=path_ends(study),
        twin_of=Setting(study.path.control, "path.control"),


use rule train_curve as train_control_curve with:
    input:
        **split_files(study),
        solution=solutions_at_ends(study, rules.train_solution.output.weights),
        twin=rules.train_twin.output.weights,
    output:
        curve=study.folder / "curves" / SUBJECT / "control.safetensors",
    log:
        study.folder / "logs/train_curve" / SUBJECT / "control.log",
    group:
        "train_control_curve"


use rule measure_path as measure_control_path with:
    input:
        **solutions_split_files(study),
        curve=rules.train_control_curve.output.curve,
    output:
        table=study.folder / "measurements/measure_path" / SUBJECT / "control.csv",
    log:
        study.folder / "logs/measure_path" / SUBJECT / "control.log",
    group:
        "measure_control_path"


use rule collect as collect_path with:
    input:
        parts=paths(rules.measure_path.output.table, each_repeat(study)),
    output:
        table=study.folder / "tables/path.csv",
    log:
        study.folder / "logs/collect/path.log",
    params:
        labels=labels(each_repeat(study)),


use rule collect as collect_path_planes with:
    input:
        parts=paths(rules.measure_plane.output.table, PLANE_JOBS),
    output:
        table=study.folder / "tables/path_planes.csv",
    log:
        study.folder / "logs/collect/path_planes.log",
    params:
        labels=labels(PLANE_JOBS),


use rule collect as collect_path_control with:
    input:
        parts=paths(rules.measure_control_path.output.table, each_subject(study, "probes")),
    output:
        table=study.folder / "tables/path_control.csv",
    log:
        study.folder / "logs/collect/path_control.log",
    params:
        labels=labels(each_subject(study, "probes")),


use rule summarize as summarize_path with:
    input:
        table=rules.collect_path.output.table,
        control=rules.collect_path_control.output.table,
    output:
        **summary_files(study, "path_summary"),
    log:
        study.folder / "logs/summarize/path.log",
    params:
        **summary_params("wcst.experiments.path.summary"),


use rule draw as draw_path with:
    input:
        table=rules.collect_path.output.table,
        summary=rules.summarize_path.output.table,
        planes=rules.collect_path_planes.output.table,
        control=rules.collect_path_control.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "path"),
    log:
        study.folder / "logs/draw/path.log",
    params:
        **figure_params(study, "path", "wcst.experiments.path.figure"),
