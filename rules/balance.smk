# Which shortcuts are on offer: each factor's mutual information with the label.
# A data set as it comes has no cue set.
from wcst.engine.rules.data_params import dataset_key, own_painters
from wcst.engine.rules.files import ENVIRONMENT, dataset_files, split_files
from wcst.engine.rules.job_lists import labels, paths
from wcst.engine.rules.params import section
from wcst.engine.rules.resources import without_model
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params

BALANCE_JOBS = [
    {"dataset": name, "cue_set": cue_set}
    for name in study.run.datasets
    for cue_set in [None, *study.datasets[name].sets]
]
SHOWS_THE_CHOICE = study.runs("preference") and not study.sweep


rule measure_dataset_balance:
    """The data set as it comes."""
    input:
        **dataset_files(study),
    output:
        table=study.folder / "measurements/measure_dataset_balance/{dataset}.csv",
    log:
        study.folder / "logs/measure_dataset_balance/{dataset}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        label=dataset_key(study, "label", lambda dataset: dataset.label or dataset.cue_names[0]),
        balance=section(study, "balance"),
    script:
        "../workflow/scripts/measure_dataset_balance.py"


rule measure_split_balance:
    input:
        **split_files(study),
    output:
        table=study.folder / "measurements/measure_split_balance/{dataset}/{cue_set}.csv",
    log:
        study.folder / "logs/measure_split_balance/{dataset}/{cue_set}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        painters=own_painters(study),
    script:
        "../workflow/scripts/measure_split_balance.py"


use rule collect as collect_balance with:
    input:
        parts=[
            (
                paths(rules.measure_split_balance.output.table, [job])
                if job["cue_set"]
                else paths(rules.measure_dataset_balance.output.table, [job])
            )
            for job in BALANCE_JOBS
        ],
    output:
        table=study.folder / "tables/balance.csv",
    log:
        study.folder / "logs/collect/balance.log",
    params:
        labels=labels(BALANCE_JOBS),


use rule summarize as summarize_balance with:
    input:
        table=rules.collect_balance.output.table,
    output:
        **summary_files(study, "balance_summary"),
    log:
        study.folder / "logs/summarize/balance.log",
    params:
        **summary_params("wcst.experiments.balance.summary"),


use rule draw as draw_balance with:
    input:
        summary=rules.summarize_balance.output.table,
        preference=rules.collect_preference.output.table if SHOWS_THE_CHOICE else [],
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "balance"),
    log:
        study.folder / "logs/draw/balance.log",
    params:
        **figure_params(
            study,
            "balance",
            "wcst.experiments.balance.figure",
            experiments=["preference"] if SHOWS_THE_CHOICE else [],
        ),


use rule draw as draw_balance_factors with:
    input:
        table=rules.collect_balance.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "balance_factors"),
    log:
        study.folder / "logs/draw/balance_factors.log",
    params:
        **figure_params(study, "balance_factors", "wcst.experiments.balance.figure_factors"),
