# The preference test: train where every cue gives the label, and see which the model follows.
RUN = RESULTS / "runs" / SUBJECT / "seed{seed}"
RUNS = each_run()
TRAINED = [run for run in RUNS if not run.scored]
# The pictures scored for one point of a learning curve, and one batch for BatchNorm's statistics.
a_point = lambda s: min(s.sizes.test, s.study.preference.curve_pictures or math.inf) + 256


rule train:
    """One preference run. It is one result, whichever experiment asks for it."""
    input:
        **SPLIT,
    output:
        table=RUN / "accuracy.csv",
        counts=RUN / "counts.csv",
        weights=RUN / "weights.safetensors",
        curve=RUN / "curve.csv",
    log:
        LOGS / "train" / SUBJECT / "seed{seed}.log",
    wildcard_constraints:
        architecture=one_of(ARCHITECTURES),
    priority: 2
    group:
        "train"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            trained=lambda s: s.epochs * s.sizes.diagonal,
            scored=lambda s: s.sizes.diagonal + s.sizes.test + s.study.preference.curve_points * a_point(s),
            batch=max(point.study.preference.batch_size for point in (sweep.own, *sweep.points)),
        ),
    params:
        **PREFERENCE_TRAINING,
        preference=preference(),
    script:
        "../workflow/scripts/train.py"


rule score:
    """A model that the user has trained already."""
    input:
        **SPLIT,
    output:
        table=RESULTS / "runs" / SUBJECT / "trained/accuracy.csv",
        counts=RESULTS / "runs" / SUBJECT / "trained/counts.csv",
    log:
        LOGS / "score" / SUBJECT / "trained.log",
    wildcard_constraints:
        architecture=one_of(ARCHITECTURES),
    group:
        "score"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(scored=lambda s: s.sizes.test),
    params:
        **MODEL,
        weights=given_weights,
        handling=Handling(reusable=False),  # It is quick, and may load weights in ways that no one sees.
    script:
        "../workflow/scripts/score.py"


rule collect_preference:
    input:
        parts=[run.folder / "accuracy.csv" for run in RUNS],
    output:
        table=TABLES / "preference.csv",
    log:
        LOGS / "collect/preference.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=[run.labels for run in RUNS],
    script:
        "../workflow/scripts/collect.py"


rule collect_counts:
    """The report checks the cells before its answer reassures."""
    input:
        parts=[run.folder / "counts.csv" for run in RUNS],
    output:
        table=TABLES / "counts.csv",
    log:
        LOGS / "collect/counts.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=[run.labels for run in RUNS],
    script:
        "../workflow/scripts/collect_counts.py"


rule summarize_preference:
    input:
        table=rules.collect_preference.output.table,
    output:
        **formats("preference_summary"),
    log:
        LOGS / "summarize/preference.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("preference"),
    script:
        "../workflow/scripts/summarize.py"


if any(run.labels["cue_set"] != "without_dominant" for run in RUNS):

    rule draw_preference:
        """Figure 3."""
        input:
            table=rules.collect_preference.output.table,
            splits=rules.collect_splits.output.table,
        output:
            **pictures("preference"),
        log:
            LOGS / "draw/preference.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **preference_figure("preference", if_swept="sweep", without_dominant=False),
        script:
            "../workflow/scripts/draw.py"


if any(run.labels["cue_set"] == "without_dominant" for run in RUNS):

    rule draw_preference_without_dominant:
        """Figure B.1."""
        input:
            table=rules.collect_preference.output.table,
            splits=rules.collect_splits.output.table,
        output:
            **pictures("preference_without_dominant"),
        log:
            LOGS / "draw/preference_without_dominant.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **preference_figure("preference_without_dominant", "preference", "sweep", without_dominant=True),
        script:
            "../workflow/scripts/draw.py"


if TRAINED:

    rule collect_learning_curves:
        input:
            parts=[run.folder / "curve.csv" for run in TRAINED],
        output:
            table=TABLES / "learning_curves.csv",
        log:
            LOGS / "collect/learning_curves.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        params:
            labels=[run.labels for run in TRAINED],
        script:
            "../workflow/scripts/collect.py"

    rule draw_learning_curves:
        input:
            table=rules.collect_learning_curves.output.table,
        output:
            **pictures("learning_curves"),
        log:
            LOGS / "draw/learning_curves.log",
        priority: 3
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **preference_figure("learning_curves", if_swept="sweep_curves"),
        script:
            "../workflow/scripts/draw.py"
