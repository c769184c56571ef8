# The verdicts on the paper's claims, and the page that holds every table and figure.
check_figure_names()
JUDGED = {
    table: TABLES / f"{table}.csv"
    for table in ("preference", "basin", *(f"{name}_summary" for name in PROBES))
    if study.runs(table.removesuffix("_summary"))
}
READ = RUNS if study.runs("preference") else []
SAMPLES = expand([*rules.sample.output, *rules.draw_samples.output], dataset=study.run.datasets)


if PAPERS_DATA:

    rule judge:
        input:
            **JUDGED,
        output:
            table=TABLES / "claims.csv",
            cases=TABLES / "claims_cases.csv",
            comparisons=TABLES / "claims_comparisons.csv",
        log:
            LOGS / "judge/claims.log",
        priority: 1
        localrule: True
        conda:
            ENVIRONMENT
        params:
            scale={
                name: scale_note(sweep, PAPERS_DATA, [name])
                for name in ("preference", *PROBES)
                if study.runs(name)
            },
        script:
            "../workflow/scripts/judge.py"


rule write_report:
    input:
        results=[*finals(), *SAMPLES],
    output:
        page=RESULTS / "report.html",
    log:
        LOGS / "write_report/report.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name=study.name,
        report=section("report"),
        datasets=[
            {"name": name, **study.datasets[name].model_dump(include={"title", "kind", "label"})}
            for name in study.run.datasets
        ],
        differences=Setting(differences(sweep, PAPERS_DATA, study.run.experiments) if PAPERS_DATA else None),
        runs=[
            {name: run.labels[name] for name in ("dataset", "cue_set", "architecture")}
            | {"scored": run.scored}
            | ({"point": {key: run.labels[key] for key in sweep.keys}} if study.sweep else {})
            for run in READ
        ],
        captions={name: text for name, text in CAPTIONS.items() if text},
        faces=study.report.faces and any(study.datasets[name].faces for name in study.run.datasets),
        handling=Handling(reusable=False),
    script:
        "../workflow/scripts/write_report.py"
