# The preference test again, with other classes meeting on the diagonal.
pairings = lambda s: min(study.pairing.most, math.factorial(s.classes) ** (len(s.cues) - 1))


rule vary_pairing:
    input:
        **SPLIT,
        cues=DATASET["cues"],
    output:
        table=MEASURED / "vary_pairing" / SUBJECT / "seed{seed}.csv",
    log:
        LOGS / "vary_pairing" / SUBJECT / "seed{seed}.log",
    group:
        "vary_pairing"
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **with_model(
            trained=lambda s: pairings(s) * s.epochs * s.sizes.diagonal,
            scored=lambda s: pairings(s) * (s.sizes.diagonal + s.sizes.test),
            batch=study.preference.batch_size,
        ),
    params:
        **PREFERENCE_TRAINING,
        **SPLITTING,
        preference=preference("batch_size"),
        pairing=section("pairing"),
    script:
        "../workflow/scripts/vary_pairing.py"


rule collect_pairing:
    input:
        parts=paths(rules.vary_pairing.output.table, each_seed()),
    output:
        table=TABLES / "pairing.csv",
    log:
        LOGS / "collect/pairing.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(each_seed()),
    script:
        "../workflow/scripts/collect.py"


rule summarize_pairing:
    input:
        table=rules.collect_pairing.output.table,
    output:
        **formats("pairing_summary"),
    log:
        LOGS / "summarize/pairing.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("pairing"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_pairing:
    input:
        table=rules.collect_pairing.output.table,
        summary=rules.summarize_pairing.output.table,
    output:
        **pictures("pairing"),
    log:
        LOGS / "draw/pairing.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("pairing"),
    script:
        "../workflow/scripts/draw.py"
