# How many pictures on which the cues disagree it takes to break the shortcut.


rule add_counterexamples:
    """Unless the data set names a target, the `reference` runs choose the least preferred cue."""
    input:
        **SPLIT,
        reference=lambda w: [] if study.datasets[w.dataset].aim else runs_of(w, study.further.seeds),
    output:
        table=MEASURED / "add_counterexamples" / SUBJECT / "seed{seed}.csv",
    log:
        LOGS / "add_counterexamples" / SUBJECT / "seed{seed}.log",
    group:
        "add_counterexamples"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            trained=lambda s: len(study.counterexamples.shares) * s.epochs * s.sizes.diagonal,
            scored=lambda s: len(study.counterexamples.shares) * (s.sizes.diagonal + s.sizes.test),
            batch=study.preference.batch_size,
        ),
    params:
        **PREFERENCE_TRAINING,
        preference=preference("batch_size"),
        counterexamples=section("counterexamples"),
        target=of_dataset("target", lambda dataset: dataset.aim),
    script:
        "../workflow/scripts/add_counterexamples.py"


rule collect_counterexamples:
    input:
        parts=paths(rules.add_counterexamples.output.table, each_seed()),
    output:
        table=TABLES / "counterexamples.csv",
    log:
        LOGS / "collect/counterexamples.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_seed()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_counterexamples:
    input:
        table=rules.collect_counterexamples.output.table,
    output:
        **formats("counterexamples_summary"),
    log:
        LOGS / "summarize/counterexamples.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("counterexamples"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_counterexamples:
    input:
        table=rules.collect_counterexamples.output.table,
        summary=rules.summarize_counterexamples.output.table,
    output:
        **pictures("counterexamples"),
    log:
        LOGS / "draw/counterexamples.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("counterexamples"),
    script:
        "../workflow/scripts/draw.py"
