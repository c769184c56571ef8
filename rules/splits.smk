# The parts of WCST-ML: `diagonal` and `full` to train on, and `test`.
from wcst.engine.rules.data_params import least_per_cell, outside_cues, replicate, splitting_params
from wcst.engine.rules.files import ENVIRONMENT, dataset_files
from wcst.engine.rules.job_lists import each_split
from wcst.engine.rules.resources import without_model
from wcst.engine.rules.wildcards import one_of
from wcst.engine.staleness.params import Handling

SPLITS = each_split(study)


rule split:
    """The config's own, which seed 0 has."""
    input:
        **dataset_files(study),
    output:
        split=study.folder / "splits/{dataset}/{cue_set}.csv",
        classes=study.folder / "splits/{dataset}/{cue_set}.json",
        table=study.folder / "measurements/split/{dataset}/{cue_set}.csv",
    log:
        study.folder / "logs/split/{dataset}/{cue_set}.log",
    wildcard_constraints:
        dataset=one_of(study.datasets),
        cue_set=one_of({name for dataset in study.datasets.values() for name in dataset.sets}),
    priority: 3
    group:
        "split"
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        **splitting_params(study),
        outside=outside_cues(study),
        min_per_cell=least_per_cell(study),
        handling=Handling(before_models=True),
    script:
        "../workflow/scripts/split.py"


# Every other seed draws its own pictures, and its own pairing of the classes.
use rule split as split_for_seed with:
    output:
        split=study.folder / "splits/{dataset}/{cue_set}/seed{seed}.csv",
        classes=study.folder / "splits/{dataset}/{cue_set}/seed{seed}.json",
        table=study.folder / "measurements/split/{dataset}/{cue_set}/seed{seed}.csv",
    log:
        study.folder / "logs/split/{dataset}/{cue_set}/seed{seed}.log",
    wildcard_constraints:
        dataset=one_of(study.datasets),
        cue_set="[^/]+",
        seed=r"[1-9]\d*",
    params:
        replicate=replicate(study),


use rule collect as collect_splits with:
    input:
        parts=[split.facts for split in SPLITS],
    output:
        table=study.folder / "tables/splits.csv",
    log:
        study.folder / "logs/collect/splits.log",
    priority: 3
    params:
        labels=[split.labels for split in SPLITS],
