# The parts of WCST-ML: `diagonal` and `full` to train on, and `test`.
SPLITS = each_split()


rule split:
    input:
        images=DATASET["images"],
        cues=DATASET["cues"],
    output:
        split=SPLIT["split"],
        classes=SPLIT["classes"],
        table=MEASURED / "split/{dataset}/{cue_set}.csv",
    log:
        LOGS / "split/{dataset}/{cue_set}.log",
    wildcard_constraints:
        dataset=one_of(study.datasets),
        cue_set=one_of({name for dataset in study.datasets.values() for name in dataset.sets}),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        **SPLITTING,
        outside=outside_cues,
        min_per_cell=Setting(study.split.min_per_cell, counts=False),
        handling=Handling(before_models=True),
    script:
        "../workflow/scripts/split.py"


rule collect_splits:
    input:
        parts=[split.table for split in SPLITS],
    output:
        table=TABLES / "splits.csv",
    log:
        LOGS / "collect/splits.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=[split.labels for split in SPLITS],
    script:
        "../workflow/scripts/collect.py"


rule draw_schematic:
    """The test in one picture (Figure 1)."""
    output:
        **pictures("schematic"),
    log:
        LOGS / "draw/schematic.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **figure("schematic", scale=(), datasets=[]),
    script:
        "../workflow/scripts/draw.py"


rule sample:
    """A few pictures from each cell of two cues."""
    input:
        images=DATASET["images"],
        cues=DATASET["cues"],
    output:
        table=TABLES / "samples_{dataset}.csv",
    log:
        LOGS / "sample/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(study.datasets),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        samples=of_dataset("samples", sampled),
        cues=of_dataset("cues", lambda dataset: dataset.rules(sampled(dataset))),
        classes=of_dataset("cue_sets", lambda dataset: next(iter(dataset.sets.values())).classes),
        faces=of_dataset("faces"),
    script:
        "../workflow/scripts/sample.py"


rule draw_samples:
    """Figure 2."""
    input:
        table=rules.sample.output.table,
    output:
        **pictures("samples_{dataset}"),
    log:
        LOGS / "draw/samples_{dataset}.log",
    wildcard_constraints:
        dataset=datasets_with(lambda dataset: not dataset.faces),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **{key: sample_figure(key) for key in ("module", "style", "context", "options", "caption")},
        faces=of_dataset("faces"),
    script:
        "../workflow/scripts/draw.py"


rule draw_faces:
    """The same where it may show faces, which stay out of Snakemake's report unless asked for."""
    input:
        table=rules.sample.output.table,
    output:
        **pictures("samples_{dataset}", shown=study.report.faces),
    log:
        LOGS / "draw/samples_{dataset}.log",
    wildcard_constraints:
        dataset=datasets_with(lambda dataset: dataset.faces),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **{key: sample_figure(key) for key in ("module", "style", "context", "options", "caption")},
        faces=of_dataset("faces"),
    script:
        "../workflow/scripts/draw.py"
