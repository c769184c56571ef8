# How much the preference test depends on which classes meet on the diagonal. It trains nothing of its own.
from wcst.engine.rules.files import ENVIRONMENT
from wcst.results.rules.figures import figure_files, figure_params
from wcst.results.rules.tables import summary_files, summary_params


rule number_pairings:
    input:
        table=rules.collect_preference.output.table,
    output:
        table=study.folder / "tables/pairing.csv",
    log:
        study.folder / "logs/number_pairings.log",
    priority: 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        faces=False,
    script:
        "../workflow/scripts/number_pairings.py"


use rule summarize as summarize_pairing with:
    input:
        table=rules.number_pairings.output.table,
    output:
        **summary_files(study, "pairing_summary"),
    log:
        study.folder / "logs/summarize/pairing.log",
    params:
        **summary_params("wcst.experiments.pairing.summary"),


use rule draw as draw_pairing with:
    input:
        table=rules.number_pairings.output.table,
        image_counts=rules.collect_datasets.output.table,
    output:
        **figure_files(study, "pairing"),
    log:
        study.folder / "logs/draw/pairing.log",
    params:
        **figure_params(study, "pairing", "wcst.experiments.pairing.figure", experiments=["preference"]),
