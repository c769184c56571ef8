# Is an unused cue also unlearned? Linear probes before and after a preference run.


rule decode_cues:
    input:
        **SPLIT,
        weights=rules.train.output.weights,
    output:
        table=MEASURED / "decode_cues" / SUBJECT / "seed{seed}.csv",
    log:
        LOGS / "decode_cues" / SUBJECT / "seed{seed}.log",
    group:
        "decode_cues"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(scored=lambda s: 3 * sum(s.sizes)),
    params:
        **MODEL,
    script:
        "../workflow/scripts/decode_cues.py"


rule collect_decodability:
    input:
        parts=paths(rules.decode_cues.output.table, each_seed()),
    output:
        table=TABLES / "decodability.csv",
    log:
        LOGS / "collect/decodability.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_seed()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_decodability:
    input:
        table=rules.collect_decodability.output.table,
    output:
        **formats("decodability_summary"),
    log:
        LOGS / "summarize/decodability.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("decodability"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_decodability:
    input:
        table=rules.collect_decodability.output.table,
        summary=rules.summarize_decodability.output.table,
    output:
        **pictures("decodability"),
    log:
        LOGS / "draw/decodability.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("decodability"),
    script:
        "../workflow/scripts/draw.py"
