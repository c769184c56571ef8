# The preference test again, with other classes meeting on the diagonal.
from wcst.engine.rules.data_params import splitting_params
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, dataset_files, split_files
from wcst.engine.rules.job_lists import each_further_seed, labels, paths
from wcst.engine.rules.model_params import preference_training_params
from wcst.engine.rules.params import section
from wcst.engine.rules.resources import with_model
from wcst.experiments.pairing.workload import pairing_workload
from wcst.experiments.preference.settings import Schedule
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params


rule vary_pairing:
    input:
        **split_files(study),
        cues=dataset_files(study)["cues"],
    output:
        table=study.folder / "measurements/vary_pairing" / SUBJECT / "seed{seed}.csv",
    log:
        study.folder / "logs/vary_pairing" / SUBJECT / "seed{seed}.log",
    group:
        "vary_pairing"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "pairing", pairing_workload),
    params:
        **preference_training_params(study, Schedule),
        **splitting_params(study),
        pairing=section(study, "pairing"),
    script:
        "../workflow/scripts/vary_pairing.py"


use rule collect as collect_pairing with:
    input:
        parts=paths(rules.vary_pairing.output.table, each_further_seed(study)),
    output:
        table=study.folder / "tables/pairing.csv",
    log:
        study.folder / "logs/collect/pairing.log",
    params:
        labels=labels(each_further_seed(study)),


use rule summarize as summarize_pairing with:
    input:
        table=rules.collect_pairing.output.table,
    output:
        **summary_files(study, "pairing_summary"),
    log:
        study.folder / "logs/summarize/pairing.log",
    params:
        **summary_params("wcst.experiments.pairing.summary"),


use rule draw as draw_pairing with:
    input:
        table=rules.collect_pairing.output.table,
        summary=rules.summarize_pairing.output.table,
    output:
        **figure_files(study, "pairing"),
    log:
        study.folder / "logs/draw/pairing.log",
    params:
        **figure_params(study, "pairing", "wcst.experiments.pairing.figure"),
