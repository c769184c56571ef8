# The audit of a trained model. A study that has `audit.model` runs these rules in place of the experiments.


include: "audit_settings.smk"


rule list_pictures:
    """From the user's table, or tree of folders."""
    output:
        pictures=WORKED / "pictures.csv",
        cues=WORKED / "attributes.csv",
        facts=WORKED / "listing.json",
    log:
        LOGS / "audit/list_pictures.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        columns=audit_part("columns"),
        classes=audit_part("classes"),
        transforms=bool(AUDIT.model.transform),
        table=AUDIT.table and Source("audit.table", AUDIT.table),
        images=audited_pictures,
    script:
        "../workflow/scripts/list_pictures.py"


rule fetch_model:
    """On the submitting host, since compute nodes often have no network. It tries a few pictures too."""
    input:
        pictures=rules.list_pictures.output.pictures,
    output:
        model=WORKED / "model.safetensors",
    log:
        LOGS / "audit/fetch_model.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **network_files("model"),
        model=network("model"),
        classes=audit_part("classes"),
        images=audited_pictures,
    script:
        "../workflow/scripts/fetch_model.py"


rule predict:
    input:
        pictures=rules.list_pictures.output.pictures,
        model=rules.fetch_model.output.model,
    output:
        outputs=WORKED / "outputs.h5",
    log:
        LOGS / "audit/predict.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **streaming(),
    params:
        seed=0,
        model=network("model"),
        images=audited_pictures,
    script:
        "../workflow/scripts/predict.py"


rule measure_looks:
    """The built-in embedding, and the measured factors."""
    input:
        pictures=rules.list_pictures.output.pictures,
    output:
        looks=WORKED / "looks.h5",
    log:
        LOGS / "audit/measure_looks.log",
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **without_model(),
    params:
        images=audited_pictures,
    script:
        "../workflow/scripts/measure_looks.py"


if AUDIT.embedding:

    rule fetch_embedding:
        output:
            model=WORKED / "embedder.safetensors",
        log:
            LOGS / "audit/fetch_embedding.log",
        localrule: True
        conda:
            ENVIRONMENT
        params:
            **network_files("embedding"),
            model=network("embedding"),
        script:
            "../workflow/scripts/fetch_model.py"

    rule embed:
        """Another network's view of the pictures, for shortcuts that lie in what they show."""
        input:
            pictures=rules.list_pictures.output.pictures,
            model=rules.fetch_embedding.output.model,
        output:
            embedding=WORKED / "embedding.h5",
        log:
            LOGS / "audit/embed.log",
        conda:
            ENVIRONMENT
        threads: study.compute.threads
        resources:
            **streaming(),
        params:
            seed=0,
            model=network("embedding"),
            images=audited_pictures,
        script:
            "../workflow/scripts/embed.py"


rule examine_model:
    """The cues' verdicts, the groups and the slices, and the rows that the remedies get."""
    input:
        **rules.list_pictures.output,
        outputs=rules.predict.output.outputs,
        looks=rules.measure_looks.output.looks,
        embedding=rules.embed.output.embedding if AUDIT.embedding else [],
    output:
        summary=TABLES / "audit.json",
        predictions=TABLES / "predictions.csv",
        suspect_labels=TABLES / "suspect_labels.csv",
        cues=TABLES / "cues.csv",
        groups=TABLES / "groups.csv",
        slices=TABLES / "slices.csv",
        slices_summary=TABLES / "slices_summary.csv",
        skipped=TABLES / "skipped.csv",
        thumbnails=WORKED / "thumbnails.csv",
        roles=WORKED / "roles.csv",
    log:
        LOGS / "audit/examine_model.log",
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        thresholds=audit_part("thresholds"),
        threshold=audit_part("threshold"),
        slices=audit_part("slices"),
        images=audited_pictures,
    script:
        "../workflow/scripts/examine_model.py"


rule try_remedy:
    input:
        model=rules.fetch_model.output.model,
        outputs=rules.predict.output.outputs,
        roles=rules.examine_model.output.roles,
    output:
        answers=WORKED / "{remedy}/answers.csv",
        weights=WORKED / "{remedy}/weights.safetensors",
    log:
        LOGS / "audit/{remedy}.log",
    wildcard_constraints:
        remedy=one_of(AUDIT.tried),
    conda:
        ENVIRONMENT
    threads: study.compute.threads
    resources:
        **streaming(trained=AUDIT.remedies.pictures),
    params:
        remedy=lambda wildcards: wildcards.remedy,
        seed=AUDIT.remedies.seed,
        remedies=audit_part("remedies"),
        threshold=audit_part("threshold"),
        precision=study.precision,
        model=network("model"),
        images=audited_pictures,
    script:
        "../workflow/scripts/try_remedy.py"


rule compare_remedies:
    input:
        roles=rules.examine_model.output.roles,
        answers=expand(rules.try_remedy.output.answers, remedy=AUDIT.tried),
        weights=[rules.fetch_model.output.model, *expand(rules.try_remedy.output.weights, remedy=AUDIT.tried)],
    output:
        table=TABLES / "remedies.csv",
        weights=RESULTS / "mended.safetensors",
    log:
        LOGS / "audit/compare_remedies.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../workflow/scripts/compare_remedies.py"


rule draw_pulls:
    input:
        cues=rules.examine_model.output.cues,
    output:
        **pictures("pulls"),
    log:
        LOGS / "draw/pulls.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **audit_figure(
            "pulls", "Opportunity beside choice", band=[AUDIT.thresholds.shortcut, AUDIT.thresholds.clear]
        ),
    script:
        "../workflow/scripts/draw.py"


rule draw_slices:
    input:
        thumbnails=rules.examine_model.output.thumbnails,
    output:
        **pictures("slices", shown=study.report.faces),
    log:
        LOGS / "draw/slices.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **audit_figure("slices", "Each slice beside the opposite end of its class"),
        faces=True,
    script:
        "../workflow/scripts/draw.py"


rule draw_remedies:
    input:
        remedies=rules.compare_remedies.output.table,
    output:
        **pictures("remedies"),
    log:
        LOGS / "draw/remedies.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        **audit_figure("remedies", "The worst group under each remedy"),
    script:
        "../workflow/scripts/draw.py"


rule write_audit:
    input:
        results=[*finals(), rules.compare_remedies.output.weights],
    output:
        page=RESULTS / "report.html",
    log:
        LOGS / "audit/write_audit.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name=study.name,
        model=Path(AUDIT.model.name).name if Path(AUDIT.model.name).is_absolute() else AUDIT.model.name,
        thresholds=audit_part("thresholds"),
        faces=Setting(study.report.faces, "report.faces"),
        handling=Handling(reusable=False),
    script:
        "../workflow/scripts/write_audit.py"
