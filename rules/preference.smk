# The preference test: train where every cue gives the label, and see which the model follows.
from wcst.engine.rules.files import ENVIRONMENT, SUBJECT, split_files
from wcst.engine.rules.job_lists import each_run
from wcst.engine.rules.model_params import given_weights, model_params, preference_training_params
from wcst.engine.rules.params import doublings
from wcst.engine.rules.resources import with_model
from wcst.engine.rules.wildcards import architectures_by_slug, one_of
from wcst.engine.staleness.params import Handling, Setting
from wcst.experiments.preference.workload import scoring_workload, training_workload
from wcst.results.rules.figures import figure_files, preference_figure_params
from wcst.results.rules.tables import summary_files, summary_params

RUNS = each_run(study)
TRAINED_HERE = [run for run in RUNS if not run.came_trained]
CUE_SETS = {run.labels["cue_set"] for run in RUNS}


rule train:
    """One preference run. It is one result, whichever experiment asks for it."""
    input:
        **split_files(study),
    output:
        table=study.folder / "runs" / SUBJECT / "seed{seed}/accuracy.csv",
        counts=study.folder / "runs" / SUBJECT / "seed{seed}/counts.csv",
        weights=study.folder / "runs" / SUBJECT / "seed{seed}/weights.safetensors",
        curve=study.folder / "runs" / SUBJECT / "seed{seed}/curve.csv",
    log:
        study.folder / "logs/train" / SUBJECT / "seed{seed}.log",
    wildcard_constraints:
        architecture=one_of(architectures_by_slug(study)),
    priority: 2
    group:
        "train"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "preference", training_workload),
    params:
        **preference_training_params(study),
        doublings=doublings(study, of_preference_runs=True),
        training_error=Setting(study.controls.training_error, "controls.training_error"),
    script:
        "../workflow/scripts/train.py"


rule score:
    """A model that the user has trained already. That is quick, and it may load weights unseen."""
    input:
        **split_files(study),
    output:
        table=study.folder / "runs" / SUBJECT / "trained/accuracy.csv",
        counts=study.folder / "runs" / SUBJECT / "trained/counts.csv",
    log:
        study.folder / "logs/score" / SUBJECT / "trained.log",
    wildcard_constraints:
        architecture=one_of(architectures_by_slug(study)),
    group:
        "score"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(study, "preference", scoring_workload),
    params:
        **model_params(study),
        weights=given_weights(study),
        handling=Handling(reusable=False),
    script:
        "../workflow/scripts/score.py"


use rule collect as collect_preference with:
    input:
        parts=[run.folder / "accuracy.csv" for run in RUNS],
    output:
        table=study.folder / "tables/preference.csv",
    log:
        study.folder / "logs/collect/preference.log",
    priority: 3
    params:
        labels=[run.labels for run in RUNS],


rule collect_counts:
    """The report checks the cells before its answer reassures."""
    input:
        parts=[run.folder / "counts.csv" for run in RUNS],
    output:
        table=study.folder / "tables/counts.csv",
    log:
        study.folder / "logs/collect/counts.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=[run.labels for run in RUNS],
    script:
        "../workflow/scripts/collect_counts.py"


use rule summarize as summarize_preference with:
    input:
        table=rules.collect_preference.output.table,
    output:
        **summary_files(study, "preference_summary"),
    log:
        study.folder / "logs/summarize/preference.log",
    priority: 3
    params:
        **summary_params("wcst.experiments.preference.summary"),


if len(study.run.architectures) > 1:

    use rule summarize as summarize_methods with:
        input:
            table=rules.collect_preference.output.table,
        output:
            **summary_files(study, "methods"),
        log:
            study.folder / "logs/summarize/methods.log",
        priority: 3
        params:
            **summary_params("wcst.experiments.preference.summary_methods"),
            titles=study.architecture_titles,


if CUE_SETS - {"without_dominant"}:

    # Figure 3.
    use rule draw as draw_preference with:
        input:
            table=rules.collect_preference.output.table,
            splits=rules.collect_splits.output.table,
            image_counts=rules.collect_datasets.output.table,
        output:
            **figure_files(study, "preference"),
        log:
            study.folder / "logs/draw/preference.log",
        priority: 3
        params:
            **preference_figure_params(study, "preference", "figure", without_dominant=False),


if "without_dominant" in CUE_SETS:

    # Figure B.1.
    use rule draw as draw_preference_without_dominant with:
        input:
            table=rules.collect_preference.output.table,
            splits=rules.collect_splits.output.table,
            image_counts=rules.collect_datasets.output.table,
        output:
            **figure_files(study, "preference_without_dominant"),
        log:
            study.folder / "logs/draw/preference_without_dominant.log",
        priority: 3
        params:
            **preference_figure_params(study, "preference_without_dominant", "figure", without_dominant=True)
            | {
                "title": "Without the dominant cue",
                "caption": "The same test with the strongest cue left to vary at random.",
            },


if TRAINED_HERE:

    use rule collect as collect_learning_curves with:
        input:
            parts=[run.folder / "curve.csv" for run in TRAINED_HERE],
        output:
            table=study.folder / "tables/learning_curves.csv",
        log:
            study.folder / "logs/collect/learning_curves.log",
        priority: 3
        params:
            labels=[run.labels for run in TRAINED_HERE],

    use rule draw as draw_learning_curves with:
        input:
            table=rules.collect_learning_curves.output.table,
            image_counts=rules.collect_datasets.output.table,
        output:
            **figure_files(study, "learning_curves"),
        log:
            study.folder / "logs/draw/learning_curves.log",
        priority: 3
        params:
            **preference_figure_params(study, "learning_curves", "figure_curves"),
