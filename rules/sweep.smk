# The preference test at those points of a sweep that differ from the study itself. Points that need the
# same split or the same model share one job, and tables/preference.csv lists its result for each of them.
POINTS = one_of(filter(None, sweep.named))
RUN_AT_POINT = RESULTS / "runs" / SUBJECT / "{point}/seed{seed}"


use rule split as split_at_point with:
    output:
        **SPLIT_AT_POINT,
        table=MEASURED / "split/{dataset}/{cue_set}/{point}.csv",
    log:
        LOGS / "split/{dataset}/{cue_set}/{point}.log",
    wildcard_constraints:
        point=POINTS,
    params:
        split=lambda wildcards: at(wildcards).section("split", *SPLITTING["split"]),
        min_per_cell=lambda wildcards: Setting(at(wildcards).split.min_per_cell, counts=False),


use rule train as train_at_point with:
    input:
        images=SPLIT["images"],
        split=split_of_run("split"),
        classes=split_of_run("classes"),
    output:
        table=RUN_AT_POINT / "accuracy.csv",
        counts=RUN_AT_POINT / "counts.csv",
        weights=RUN_AT_POINT / "weights.safetensors",
        curve=RUN_AT_POINT / "curve.csv",
    log:
        LOGS / "train" / SUBJECT / "{point}/seed{seed}.log",
    wildcard_constraints:
        architecture=one_of(ARCHITECTURES),
        point=POINTS,


use rule score as score_at_point with:
    input:
        images=SPLIT["images"],
        split=split_of_run("split"),
        classes=split_of_run("classes"),
    output:
        table=RESULTS / "runs" / SUBJECT / "{point}/trained/accuracy.csv",
        counts=RESULTS / "runs" / SUBJECT / "{point}/trained/counts.csv",
    log:
        LOGS / "score" / SUBJECT / "{point}/trained.log",
    wildcard_constraints:
        architecture=one_of(ARCHITECTURES),
        point=POINTS,


if sweep.predictivities():

    rule summarize_predictivity:
        """Where a more reliable cue overtakes an easier one."""
        input:
            table=rules.collect_preference.output.table,
        output:
            **formats("predictivity_summary"),
        log:
            LOGS / "summarize/predictivity.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **summary("predictivity", swept=sweep.predictivities()),
        script:
            "../workflow/scripts/summarize.py"

    rule draw_predictivity:
        input:
            table=rules.collect_preference.output.table,
            summary=rules.summarize_predictivity.output.table,
            splits=rules.collect_splits.output.table,
        output:
            **pictures("predictivity"),
        log:
            LOGS / "draw/predictivity.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **preference_figure("predictivity"),
        script:
            "../workflow/scripts/draw.py"
