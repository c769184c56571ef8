# The preference test at those points of a sweep that differ from the study itself. Points that need the
# same split or the same model share one job, and tables/preference.csv lists its result for each of them.
from wcst.config.sweep import sweep_of
from wcst.engine.rules.files import SUBJECT
from wcst.engine.rules.wildcards import architectures_by_slug, one_of
from wcst.results.rules.figures import figure_files, preference_figure_params
from wcst.results.rules.tables import summary_files, summary_params

POINTS = one_of(name for name in sweep_of(study).named if name)
PREDICTIVITIES = sweep_of(study).predictivities()
STRENGTHS = sweep_of(study).strengths()


use rule split as split_at_point with:
    output:
        split=study.folder / "splits/{dataset}/{cue_set}/{point}.csv",
        classes=study.folder / "splits/{dataset}/{cue_set}/{point}.json",
        table=study.folder / "measurements/split/{dataset}/{cue_set}/{point}.csv",
    log:
        study.folder / "logs/split/{dataset}/{cue_set}/{point}.log",
    wildcard_constraints:
        point=POINTS,


use rule split_for_seed as split_for_seed_at_point with:
    output:
        split=study.folder / "splits/{dataset}/{cue_set}/{point}/seed{seed}.csv",
        classes=study.folder / "splits/{dataset}/{cue_set}/{point}/seed{seed}.json",
        table=study.folder / "measurements/split/{dataset}/{cue_set}/{point}/seed{seed}.csv",
    log:
        study.folder / "logs/split/{dataset}/{cue_set}/{point}/seed{seed}.log",
    wildcard_constraints:
        point=POINTS,
        seed=r"[1-9]\d*",


use rule train as train_at_point with:
    output:
        table=study.folder / "runs" / SUBJECT / "{point}/seed{seed}/accuracy.csv",
        counts=study.folder / "runs" / SUBJECT / "{point}/seed{seed}/counts.csv",
        weights=study.folder / "runs" / SUBJECT / "{point}/seed{seed}/weights.safetensors",
        curve=study.folder / "runs" / SUBJECT / "{point}/seed{seed}/curve.csv",
    log:
        study.folder / "logs/train" / SUBJECT / "{point}/seed{seed}.log",
    wildcard_constraints:
        architecture=one_of(architectures_by_slug(study)),
        point=POINTS,


use rule score as score_at_point with:
    output:
        table=study.folder / "runs" / SUBJECT / "{point}/trained/accuracy.csv",
        counts=study.folder / "runs" / SUBJECT / "{point}/trained/counts.csv",
    log:
        study.folder / "logs/score" / SUBJECT / "{point}/trained.log",
    wildcard_constraints:
        architecture=one_of(architectures_by_slug(study)),
        point=POINTS,


if PREDICTIVITIES:

    # Where a more reliable cue overtakes an easier one.
    use rule summarize as summarize_predictivity with:
        input:
            table=rules.collect_preference.output.table,
        output:
            **summary_files(study, "predictivity_summary"),
        log:
            study.folder / "logs/summarize/predictivity.log",
        priority: 3
        params:
            **summary_params("wcst.experiments.sweep.summary", swept=PREDICTIVITIES),
            titles=study.architecture_titles,

    use rule draw as draw_predictivity with:
        input:
            table=rules.collect_preference.output.table,
            summary=rules.summarize_predictivity.output.table,
            image_counts=rules.collect_datasets.output.table,
        output:
            **figure_files(study, "predictivity"),
        log:
            study.folder / "logs/draw/predictivity.log",
        priority: 3
        params:
            **preference_figure_params(study, "predictivity", "figure_predictivity"),


if STRENGTHS:

    # Where the model turns from a painted cue to another, as the paint gets fainter.
    use rule summarize as summarize_strength with:
        input:
            table=rules.collect_preference.output.table,
        output:
            **summary_files(study, "strength_summary"),
        log:
            study.folder / "logs/summarize/strength.log",
        priority: 3
        params:
            **summary_params("wcst.experiments.sweep.summary", swept=STRENGTHS),
            titles=study.architecture_titles,

    use rule draw as draw_strength with:
        input:
            table=rules.collect_preference.output.table,
            summary=rules.summarize_strength.output.table,
            image_counts=rules.collect_datasets.output.table,
        output:
            **figure_files(study, "strength"),
        log:
            study.folder / "logs/draw/strength.log",
        priority: 3
        params:
            **preference_figure_params(study, "strength", "figure_strength"),
