# Is an unused cue also unlearned? Linear probes before and after a preference run.
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, split_files
from wcst.engine.rules.job_lists import each_further_seed, labels, paths
from wcst.engine.rules.model_params import model_params
from wcst.engine.rules.resources import with_model
from wcst.experiments.decodability.workload import decoding_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params


rule decode_cues:
    input:
        **split_files(study),
        outcome=rules.train.output.table,
        weights=rules.train.output.weights,
    output:
        table=study.folder / "measurements/decode_cues" / SUBJECT / "seed{seed}.csv",
    log:
        study.folder / "logs/decode_cues" / SUBJECT / "seed{seed}.log",
    group:
        "decode_cues"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "decodability", decoding_workload),
    params:
        **model_params(study),
    script:
        "../workflow/scripts/decode_cues.py"


use rule collect as collect_decodability with:
    input:
        parts=paths(rules.decode_cues.output.table, each_further_seed(study)),
    output:
        table=study.folder / "tables/decodability.csv",
    log:
        study.folder / "logs/collect/decodability.log",
    params:
        labels=labels(each_further_seed(study)),


use rule summarize as summarize_decodability with:
    input:
        table=rules.collect_decodability.output.table,
    output:
        **summary_files(study, "decodability_summary"),
    log:
        study.folder / "logs/summarize/decodability.log",
    params:
        **summary_params("wcst.experiments.decodability.summary"),


use rule draw as draw_decodability with:
    input:
        table=rules.collect_decodability.output.table,
        summary=rules.summarize_decodability.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "decodability"),
    log:
        study.folder / "logs/draw/decodability.log",
    params:
        **figure_params(study, "decodability", "wcst.experiments.decodability.figure"),
