# The loss around each solution, along two random directions (Figure 4), and its flat radius.
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, split_files
from wcst.engine.rules.job_lists import each_solution, first_repeat, in_shards, labels, paths
from wcst.engine.rules.model_params import model_params
from wcst.engine.rules.params import section, shard
from wcst.engine.rules.resources import with_model
from wcst.experiments.surface.settings import Grid, Search
from wcst.experiments.surface.workload import flatness_workload, surface_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params

SURFACE_JOBS = in_shards(first_repeat(each_solution(study)), study.surface.shard_count)


rule measure_surface:
    input:
        **split_files(study),
        solution=rules.train_solution.output.weights,
    output:
        table=study.folder / "measurements/measure_surface" / SUBJECT / "{cue}/repeat{repeat}-{shard}.csv",
    log:
        study.folder / "logs/measure_surface" / SUBJECT / "{cue}/repeat{repeat}-{shard}.log",
    group:
        "measure_surface"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "surface", surface_workload),
    params:
        **model_params(study),
        surface=section(study, "surface", Grid),
        precision=study.precision,
        probes=study.section("probes", "statistics"),
        shard=shard(study, "surface"),
    script:
        "../workflow/scripts/measure_surface.py"


rule measure_flatness:
    input:
        **split_files(study),
        solution=rules.train_solution.output.weights,
    output:
        table=study.folder / "measurements/measure_flatness" / SUBJECT / "{cue}/repeat{repeat}.csv",
    log:
        study.folder / "logs/measure_flatness" / SUBJECT / "{cue}/repeat{repeat}.log",
    group:
        "measure_flatness"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "surface", flatness_workload),
    params:
        **model_params(study),
        surface=section(study, "surface", Search),
        probes=study.section("probes", "statistics"),
    script:
        "../workflow/scripts/measure_flatness.py"


use rule collect as collect_surface with:
    input:
        parts=paths(rules.measure_surface.output.table, SURFACE_JOBS),
    output:
        table=study.folder / "tables/surface.csv",
    log:
        study.folder / "logs/collect/surface.log",
    params:
        labels=labels(SURFACE_JOBS),


use rule collect as collect_flatness with:
    input:
        parts=paths(rules.measure_flatness.output.table, each_solution(study)),
    output:
        table=study.folder / "tables/flatness.csv",
    log:
        study.folder / "logs/collect/flatness.log",
    params:
        labels=labels(each_solution(study)),


use rule summarize as summarize_surface with:
    input:
        table=rules.collect_surface.output.table,
        flatness=rules.collect_flatness.output.table,
    output:
        **summary_files(study, "surface_summary"),
    log:
        study.folder / "logs/summarize/surface.log",
    params:
        **summary_params("wcst.experiments.surface.summary"),


use rule draw as draw_surface with:
    input:
        table=rules.collect_surface.output.table,
        summary=rules.summarize_surface.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "surface"),
    log:
        study.folder / "logs/draw/surface.log",
    params:
        **figure_params(study, "surface", "wcst.experiments.surface.figure"),
