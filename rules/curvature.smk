# The mean curvature around each solution (Figure C.1), and its limit from the Hessian's trace.
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, solutions_split_files
from wcst.engine.rules.job_lists import each_solution, in_shards, labels, paths
from wcst.engine.rules.model_params import model_params
from wcst.engine.rules.params import section, shard
from wcst.engine.rules.resources import with_model
from wcst.experiments.curvature.settings import Hessian, Spheres
from wcst.experiments.curvature.workload import curvature_workload, hessian_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params

CURVATURE_JOBS = in_shards(each_solution(study), study.curvature.shard_count)


rule measure_curvature:
    input:
        **solutions_split_files(study),
        solution=rules.train_solution.output.weights,
    output:
        table=study.folder / "measurements/measure_curvature" / SUBJECT / "{cue}/repeat{repeat}-{shard}.csv",
    log:
        study.folder / "logs/measure_curvature" / SUBJECT / "{cue}/repeat{repeat}-{shard}.log",
    group:
        "measure_curvature"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "curvature", curvature_workload),
    params:
        **model_params(study),
        curvature=section(study, "curvature", Spheres),
        probes=study.section("probes", "statistics"),
        shard=shard(study, "curvature"),
    script:
        "../workflow/scripts/measure_curvature.py"


rule measure_hessian:
    input:
        **solutions_split_files(study),
        solution=rules.train_solution.output.weights,
    output:
        table=study.folder / "measurements/measure_hessian" / SUBJECT / "{cue}/repeat{repeat}.csv",
    log:
        study.folder / "logs/measure_hessian" / SUBJECT / "{cue}/repeat{repeat}.log",
    group:
        "measure_hessian"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "curvature", hessian_workload),
    params:
        **model_params(study),
        curvature=section(study, "curvature", Hessian),
        probes=study.section("probes", "statistics"),
    script:
        "../workflow/scripts/measure_hessian.py"


use rule collect as collect_curvature with:
    input:
        parts=paths(rules.measure_curvature.output.table, CURVATURE_JOBS),
    output:
        table=study.folder / "tables/curvature.csv",
    log:
        study.folder / "logs/collect/curvature.log",
    params:
        labels=labels(CURVATURE_JOBS),


use rule collect as collect_hessian with:
    input:
        parts=paths(rules.measure_hessian.output.table, each_solution(study)),
    output:
        table=study.folder / "tables/hessian.csv",
    log:
        study.folder / "logs/collect/hessian.log",
    params:
        labels=labels(each_solution(study)),


use rule summarize as summarize_curvature with:
    input:
        table=rules.collect_curvature.output.table,
        hessian=rules.collect_hessian.output.table,
    output:
        **summary_files(study, "curvature_summary"),
    log:
        study.folder / "logs/summarize/curvature.log",
    params:
        **summary_params("wcst.experiments.curvature.summary"),


use rule draw as draw_curvature with:
    input:
        table=rules.collect_curvature.output.table,
        summary=rules.summarize_curvature.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "curvature"),
    log:
        study.folder / "logs/draw/curvature.log",
    params:
        **figure_params(study, "curvature", "wcst.experiments.curvature.figure"),
