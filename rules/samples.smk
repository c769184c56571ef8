# The figures that introduce the test: a schematic (Figure 1), and samples of each data set (Figure 2).
from wcst.engine.rules.data_params import dataset_key, own_painters
from wcst.engine.rules.files import ENVIRONMENT, dataset_files
from wcst.engine.rules.resources import without_model
from wcst.engine.rules.wildcards import datasets_where, one_of
from wcst.results.rules.figures import figure_files, figure_params, samples_figure_params


use rule draw as draw_schematic with:
    output:
        **figure_files(study, "schematic"),
    log:
        study.folder / "logs/draw/schematic.log",
    priority: 3
    params:
        **figure_params(study, "schematic", "wcst.experiments.samples.figure_schematic", datasets=[]),


rule sample:
    """A few pictures from each cell of two cues."""
    input:
        **dataset_files(study),
    output:
        table=study.folder / "tables/samples_{dataset}.csv",
    log:
        study.folder / "logs/sample/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(study.datasets),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        samples=dataset_key(study, "samples", lambda dataset: dataset.sampled_cues),
        cues=dataset_key(study, "cues", lambda dataset: dataset.rules_for_split(dataset.sampled_cues)),
        painters=own_painters(study),
        classes=dataset_key(study, "cue_sets", lambda dataset: dataset.main_set.classes),
        faces=dataset_key(study, "faces"),
    script:
        "../workflow/scripts/sample.py"


use rule draw as draw_samples with:
    input:
        table=rules.sample.output.table,
    output:
        **figure_files(study, "samples_{dataset}"),
    log:
        study.folder / "logs/draw/samples_{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: not dataset.faces),
    priority: 3
    params:
        **samples_figure_params(study),
        faces=dataset_key(study, "faces"),


# The same where it may show faces, which stay out of Snakemake's report unless asked for.
use rule draw_samples as draw_faces with:
    output:
        **figure_files(study, "samples_{dataset}", shown=study.report.faces),
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: dataset.faces),
