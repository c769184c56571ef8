# A control that no other result uses: the diagonal accuracy with training pictures in the test set.


rule plant_leak:
    input:
        **SPLIT,
        cues=DATASET["cues"],
        weights=rules.train.output.weights,
    output:
        table=MEASURED / "plant_leak" / SUBJECT / "seed{seed}.csv",
    log:
        LOGS / "plant_leak" / SUBJECT / "seed{seed}.log",
    group:
        "plant_leak"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(scored=lambda s: s.sizes.test),
    params:
        **MODEL,
        **SPLITTING,
        leak=section("leak"),
        kind=of_dataset("kind"),
    script:
        "../workflow/scripts/plant_leak.py"


rule collect_leak:
    input:
        parts=paths(rules.plant_leak.output.table, each_seed()),
    output:
        table=TABLES / "leak.csv",
    log:
        LOGS / "collect/leak.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_seed()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_leak:
    input:
        table=rules.collect_leak.output.table,
    output:
        **formats("leak_summary"),
    log:
        LOGS / "summarize/leak.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("leak"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_leak:
    input:
        table=rules.collect_leak.output.table,
        summary=rules.summarize_leak.output.table,
    output:
        **pictures("leak"),
    log:
        LOGS / "draw/leak.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("leak"),
    script:
        "../workflow/scripts/draw.py"
