# How many pictures on which the cues disagree it takes to break the shortcut.
from wcst.engine.rules.data_params import dataset_key
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, split_files
from wcst.engine.rules.job_lists import each_further_seed, labels, paths
from wcst.engine.rules.model_params import preference_training_params
from wcst.engine.rules.params import section
from wcst.engine.rules.references import runs_that_choose_the_target
from wcst.engine.rules.resources import with_model
from wcst.experiments.counterexamples.workload import counterexamples_workload
from wcst.experiments.preference.settings import Schedule
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params


rule add_counterexamples:
    """Unless the data set names a target, the `reference` runs choose the least preferred cue."""
    input:
        **split_files(study),
        outcome=rules.train.output.table,
        reference=runs_that_choose_the_target(study, rules.train.output.table),
    output:
        table=study.folder / "measurements/add_counterexamples" / SUBJECT / "seed{seed}.csv",
    log:
        study.folder / "logs/add_counterexamples" / SUBJECT / "seed{seed}.log",
    group:
        "add_counterexamples"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "counterexamples", counterexamples_workload),
    params:
        **preference_training_params(study, Schedule),
        counterexamples=section(study, "counterexamples"),
        target=dataset_key(study, "target", lambda dataset: dataset.aim),
    script:
        "../workflow/scripts/add_counterexamples.py"


use rule collect as collect_counterexamples with:
    input:
        parts=paths(rules.add_counterexamples.output.table, each_further_seed(study)),
    output:
        table=study.folder / "tables/counterexamples.csv",
    log:
        study.folder / "logs/collect/counterexamples.log",
    params:
        labels=labels(each_further_seed(study)),


use rule summarize as summarize_counterexamples with:
    input:
        table=rules.collect_counterexamples.output.table,
    output:
        **summary_files(study, "counterexamples_summary"),
    log:
        study.folder / "logs/summarize/counterexamples.log",
    params:
        **summary_params("wcst.experiments.counterexamples.summary"),


use rule draw as draw_counterexamples with:
    input:
        table=rules.collect_counterexamples.output.table,
        summary=rules.summarize_counterexamples.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "counterexamples"),
    log:
        study.folder / "logs/draw/counterexamples.log",
    params:
        **figure_params(study, "counterexamples", "wcst.experiments.counterexamples.figure"),
