# The narrowest model that learns each cue (section 4), beside the preference for that cue.
REFERENCES = [
    found.labels | {"seed": seed} for found in subjects("probes") for seed in range(study.probes.repeats)
]
at_every_width = lambda s: len(study.complexity.widths) * study.complexity.epochs * s.sizes.full


rule measure_complexity:
    input:
        **SPLIT,
    output:
        table=MEASURED / "measure_complexity" / SUBJECT / "{cue}/repeat{repeat}.csv",
    log:
        LOGS / "measure_complexity" / SUBJECT / "{cue}/repeat{repeat}.log",
    group:
        "measure_complexity"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            trained=at_every_width,
            expected=lambda s: 0.75 * at_every_width(s),  # One cue in four is learned at once.
            scored=lambda s: len(study.complexity.widths) * (2 * s.sizes.full + s.sizes.test),
            batch=study.complexity.batch_size,
        ),
    params:
        **TRAINING,
        complexity=section("complexity"),
        cue=lambda wildcards: CUES[wildcards.cue],
        narrowed=lambda wildcards: [subject(wildcards).narrowed(width) for width in study.complexity.widths],
    script:
        "../workflow/scripts/measure_complexity.py"


rule collect_complexity:
    input:
        parts=paths(rules.measure_complexity.output.table, each_solution()),
    output:
        table=TABLES / "complexity.csv",
    log:
        LOGS / "collect/complexity.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_solution()),
    script:
        "../workflow/scripts/collect.py"


rule collect_complexity_reference:
    input:
        parts=paths(rules.train.output.table, REFERENCES),
    output:
        table=TABLES / "complexity_reference.csv",
    log:
        LOGS / "collect/complexity_reference.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(REFERENCES),
    script:
        "../workflow/scripts/collect.py"


rule collect_description_length:
    input:
        parts=paths(rules.train_solution.output.description, each_solution()),
    output:
        table=TABLES / "description_length.csv",
    log:
        LOGS / "collect/description_length.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_solution()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_complexity:
    input:
        table=rules.collect_complexity.output.table,
        reference=rules.collect_complexity_reference.output.table,
    output:
        **formats("complexity_summary"),
    log:
        LOGS / "summarize/complexity.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("complexity"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_complexity:
    input:
        table=rules.collect_complexity.output.table,
        summary=rules.summarize_complexity.output.table,
        description=rules.collect_description_length.output.table,
    output:
        **pictures("complexity"),
    log:
        LOGS / "draw/complexity.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("complexity"),
    script:
        "../workflow/scripts/draw.py"
