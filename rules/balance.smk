# Which shortcuts are on offer: each factor's mutual information with the label.
AUDITS = [
    {"dataset": name, "cue_set": each}
    for name in study.run.datasets
    for each in [None, *study.datasets[name].sets]
]
BESIDE_CHOICE = study.runs("preference") and not study.sweep


rule audit_dataset:
    """The data set as it comes."""
    input:
        images=DATASET["images"],
        cues=DATASET["cues"],
    output:
        table=MEASURED / "audit_dataset/{dataset}.csv",
    log:
        LOGS / "audit_dataset/{dataset}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        label=of_dataset("label", lambda dataset: dataset.label or dataset.cue_names[0]),
        balance=section("balance"),
    script:
        "../workflow/scripts/audit_dataset.py"


rule audit_split:
    input:
        **SPLIT,
    output:
        table=MEASURED / "audit_split/{dataset}/{cue_set}.csv",
    log:
        LOGS / "audit_split/{dataset}/{cue_set}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    script:
        "../workflow/scripts/audit_split.py"


rule collect_balance:
    input:
        parts=[
            paths((rules.audit_split if row["cue_set"] else rules.audit_dataset).output.table, [row])
            for row in AUDITS
        ],
    output:
        table=TABLES / "balance.csv",
    log:
        LOGS / "collect/balance.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(AUDITS),
    script:
        "../workflow/scripts/collect.py"


rule summarize_balance:
    input:
        table=rules.collect_balance.output.table,
    output:
        **formats("balance_summary"),
    log:
        LOGS / "summarize/balance.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **summary("balance"),
    script:
        "../workflow/scripts/summarize.py"


rule draw_balance:
    input:
        summary=rules.summarize_balance.output.table,
        preference=rules.collect_preference.output.table if BESIDE_CHOICE else [],
    output:
        **pictures("balance"),
    log:
        LOGS / "draw/balance.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("balance", scale=["preference"] if BESIDE_CHOICE else []),
    script:
        "../workflow/scripts/draw.py"


rule draw_balance_factors:
    input:
        table=rules.collect_balance.output.table,
    output:
        **pictures("balance_factors"),
    log:
        LOGS / "draw/balance_factors.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("balance_factors", scale=()),
    script:
        "../workflow/scripts/draw.py"
