# The verdicts on the paper's claims, and the page that holds every table and figure.
from wcst.engine.rules.files import ENVIRONMENT
from wcst.engine.staleness.params import Handling
from wcst.results.rules.report import (
    check_figure_names,
    described_datasets,
    described_runs,
    differences_from_the_paper,
    judged_tables,
    papers_datasets,
    scale_notes,
    tables_and_figures,
)

check_figure_names(study, rules)


if papers_datasets(study):

    rule judge:
        input:
            **judged_tables(study),
            image_counts=rules.collect_datasets.output.table,
        output:
            table=study.folder / "tables/claims.csv",
            cases=study.folder / "tables/claims_cases.csv",
            comparisons=study.folder / "tables/claims_comparisons.csv",
        log:
            study.folder / "logs/judge/claims.log",
        priority: 1
        localrule: True
        conda:
            ENVIRONMENT
        params:
            scale=scale_notes(study),
            kinds={name: study.datasets[name].kind for name in papers_datasets(study)},
            titles={name: study.datasets[name].title or name for name in papers_datasets(study)},
        script:
            "../workflow/scripts/judge.py"


rule write_report:
    input:
        results=[
            *tables_and_figures(study, rules),
            *expand([*rules.sample.output, *rules.draw_samples.output], dataset=study.run.datasets),
        ],
    output:
        page=study.folder / "report.html",
    log:
        study.folder / "logs/write_report/report.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        name=study.name,
        report=study.section("report"),
        datasets=described_datasets(study),
        differences=differences_from_the_paper(study),
        runs=described_runs(study),
        titles=study.architecture_titles,
        faces=study.report.faces and any(study.datasets[name].faces for name in study.run.datasets),
        handling=Handling(reusable=False),
    script:
        "../workflow/scripts/write_report.py"
