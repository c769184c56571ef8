# The narrowest model that learns each cue (section 4), beside the preference for that cue.
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, split_files
from wcst.engine.rules.job_lists import each_solution, each_subject, labels, paths
from wcst.engine.rules.model_params import narrowed_options, training_params
from wcst.engine.rules.params import cue_name, section
from wcst.engine.rules.resources import with_model
from wcst.experiments.complexity.settings import Fitting
from wcst.experiments.complexity.workload import complexity_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params

MEASURED_ON = study.complexity.chosen_from(study.run.datasets)
COMPLEXITY_JOBS = [job for job in each_solution(study) if job["dataset"] in MEASURED_ON]
REFERENCE_RUNS = [
    subject | {"seed": seed}
    for subject in each_subject(study, "probes")
    for seed in range(study.probes.repeats)
    if subject["dataset"] in MEASURED_ON
]


rule measure_complexity:
    input:
        **split_files(study),
    output:
        table=study.folder / "measurements/measure_complexity" / SUBJECT / "{cue}/repeat{repeat}.csv",
    log:
        study.folder / "logs/measure_complexity" / SUBJECT / "{cue}/repeat{repeat}.log",
    group:
        "measure_complexity"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "complexity", complexity_workload),
    params:
        **training_params(study),
        complexity=section(study, "complexity", Fitting),
        cue=cue_name(study),
        narrowed=narrowed_options(study, study.complexity.widths),
    script:
        "../workflow/scripts/measure_complexity.py"


use rule collect as collect_complexity with:
    input:
        parts=paths(rules.measure_complexity.output.table, COMPLEXITY_JOBS),
    output:
        table=study.folder / "tables/complexity.csv",
    log:
        study.folder / "logs/collect/complexity.log",
    params:
        labels=labels(COMPLEXITY_JOBS),


use rule collect as collect_complexity_reference with:
    input:
        parts=paths(rules.train.output.table, REFERENCE_RUNS),
    output:
        table=study.folder / "tables/complexity_reference.csv",
    log:
        study.folder / "logs/collect/complexity_reference.log",
    params:
        labels=labels(REFERENCE_RUNS),


use rule collect as collect_description_length with:
    input:
        parts=paths(rules.train_solution.output.description, COMPLEXITY_JOBS),
    output:
        table=study.folder / "tables/description_length.csv",
    log:
        study.folder / "logs/collect/description_length.log",
    params:
        labels=labels(COMPLEXITY_JOBS),


use rule summarize as summarize_complexity with:
    input:
        table=rules.collect_complexity.output.table,
        reference=rules.collect_complexity_reference.output.table,
    output:
        **summary_files(study, "complexity_summary"),
    log:
        study.folder / "logs/summarize/complexity.log",
    params:
        **summary_params("wcst.experiments.complexity.summary"),


use rule draw as draw_complexity with:
    input:
        table=rules.collect_complexity.output.table,
        summary=rules.summarize_complexity.output.table,
        description=rules.collect_description_length.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "complexity"),
    log:
        study.folder / "logs/draw/complexity.log",
    params:
        **figure_params(study, "complexity", "wcst.experiments.complexity.figure", datasets=MEASURED_ON),
