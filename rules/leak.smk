# A control that no other result uses: the diagonal accuracy with training pictures in the test set.
from wcst.engine.rules.data_params import dataset_key, splitting_params
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, dataset_files, split_files
from wcst.engine.rules.job_lists import each_further_seed, labels, paths
from wcst.engine.rules.model_params import model_params
from wcst.engine.rules.params import section
from wcst.engine.rules.resources import with_model
from wcst.experiments.leak.workload import leak_workload
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params


rule plant_leak:
    input:
        **split_files(study),
        outcome=rules.train.output.table,
        cues=dataset_files(study)["cues"],
        weights=rules.train.output.weights,
    output:
        table=study.folder / "measurements/plant_leak" / SUBJECT / "seed{seed}.csv",
    log:
        study.folder / "logs/plant_leak" / SUBJECT / "seed{seed}.log",
    group:
        "plant_leak"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "leak", leak_workload),
    params:
        **model_params(study),
        **splitting_params(study),
        leak=section(study, "leak"),
        kind=dataset_key(study, "kind"),
    script:
        "../workflow/scripts/plant_leak.py"


use rule collect as collect_leak with:
    input:
        parts=paths(rules.plant_leak.output.table, each_further_seed(study)),
    output:
        table=study.folder / "tables/leak.csv",
    log:
        study.folder / "logs/collect/leak.log",
    params:
        labels=labels(each_further_seed(study)),


use rule summarize as summarize_leak with:
    input:
        table=rules.collect_leak.output.table,
    output:
        **summary_files(study, "leak_summary"),
    log:
        study.folder / "logs/summarize/leak.log",
    params:
        **summary_params("wcst.experiments.leak.summary"),


use rule draw as draw_leak with:
    input:
        table=rules.collect_leak.output.table,
        summary=rules.summarize_leak.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "leak"),
    log:
        study.folder / "logs/draw/leak.log",
    params:
        **figure_params(study, "leak", "wcst.experiments.leak.figure"),
