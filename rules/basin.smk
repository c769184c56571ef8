# Training on the diagonal again, from ever further off each solution (Figure 6).
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, solutions_split_files
from wcst.engine.rules.job_lists import each_solution, labels, paths
from wcst.engine.rules.model_params import training_params
from wcst.engine.rules.params import section
from wcst.engine.rules.resources import with_model
from wcst.experiments.basin.workload import basin_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params


rule measure_basin:
    input:
        **solutions_split_files(study),
        solution=rules.train_solution.output.weights,
    output:
        table=study.folder / "measurements/measure_basin" / SUBJECT / "{cue}/repeat{repeat}.csv",
    log:
        study.folder / "logs/measure_basin" / SUBJECT / "{cue}/repeat{repeat}.log",
    group:
        # A group is sized by its longest job, and the first repeat's are far longer than the others.
        lambda wildcards: "measure_basin" if wildcards.repeat == "0" else "measure_later_basins"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "basin", basin_workload),
    params:
        **training_params(study),
        basin=section(study, "basin"),
    script:
        "../workflow/scripts/measure_basin.py"


use rule collect as collect_basin with:
    input:
        parts=paths(rules.measure_basin.output.table, each_solution(study)),
    output:
        table=study.folder / "tables/basin.csv",
    log:
        study.folder / "logs/collect/basin.log",
    params:
        labels=labels(each_solution(study)),


use rule summarize as summarize_basin with:
    input:
        table=rules.collect_basin.output.table,
    output:
        **summary_files(study, "basin_summary"),
    log:
        study.folder / "logs/summarize/basin.log",
    params:
        **summary_params("wcst.experiments.basin.summary"),


use rule draw as draw_basin with:
    input:
        table=rules.collect_basin.output.table,
        summary=rules.summarize_basin.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "basin"),
    log:
        study.folder / "logs/draw/basin.log",
    params:
        **figure_params(study, "basin", "wcst.experiments.basin.figure"),
