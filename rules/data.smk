# From sources to data sets: a store of images, and a table with a column for each cue.
from pathlib import Path

from wcst.engine.rules.data_params import (
    dataset_key,
    downloaded_source,
    downloads,
    listed_pictures,
    source,
    way_out_of_download,
)
from wcst.engine.rules.files import ENVIRONMENT, dataset_files
from wcst.engine.rules.job_lists import each_dataset, labels, paths
from wcst.engine.rules.resources import without_model
from wcst.engine.rules.wildcards import datasets_where, one_of
from wcst.engine.staleness.params import Handling

DOWNLOADS = downloads(study)
PREPARED = dataset_files(study) | {
    "skipped": study.folder / "data/{dataset}/skipped.csv",
    "counts": study.folder / "data/{dataset}/counts.csv",
}


rule download:
    """On the submitting host, since compute nodes often have no network."""
    output:
        file=Path(study.compute.downloads, "{file}"),
    log:
        study.folder / "logs/download/{file}.log",
    wildcard_constraints:
        file=one_of(DOWNLOADS),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        download=lambda wildcards: study.datasets[DOWNLOADS[wildcards.file]].download.model_dump(),
        way_out=lambda wildcards: way_out_of_download(study, DOWNLOADS[wildcards.file]),
        handling=Handling(recorded=False),
    script:
        "../workflow/scripts/download.py"


rule render_dsprites:
    """dSprites from closed forms, with no download."""
    output:
        **PREPARED,
    log:
        study.folder / "logs/render_dsprites/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: dataset.source == "rendered"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        image_size=study.image_size,
        data=dataset_key(study, "", lambda dataset: dataset.sprites | {"positions": dataset.positions}),
    script:
        "../workflow/scripts/render_dsprites.py"


rule prepare_dsprites:
    input:
        downloaded_source(study),
    output:
        **PREPARED,
    log:
        study.folder / "logs/prepare_dsprites/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(
            study, lambda dataset: dataset.kind == "dsprites" and dataset.source != "rendered"
        ),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        image_size=study.image_size,
        data=dataset_key(study, "", lambda dataset: dataset.sprites),
        source=source(study),
    script:
        "../workflow/scripts/prepare_dsprites.py"


rule prepare_utkface:
    input:
        downloaded_source(study),
    output:
        **PREPARED,
    log:
        study.folder / "logs/prepare_utkface/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: dataset.kind == "utkface"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        image_size=study.image_size,
        source=source(study),
    script:
        "../workflow/scripts/prepare_utkface.py"


rule prepare_table:
    """The user's own table and folder of pictures."""
    input:
        downloaded_source(study),
    output:
        **PREPARED,
    log:
        study.folder / "logs/prepare_table/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: dataset.form == "table"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        image_size=study.image_size,
        data=dataset_key(study, "", lambda dataset: dataset.layout),
        source=source(study),
        images=listed_pictures(study),
    script:
        "../workflow/scripts/prepare_table.py"


rule prepare_folders:
    """The same from a folder for each class."""
    input:
        downloaded_source(study),
    output:
        **PREPARED,
    log:
        study.folder / "logs/prepare_folders/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: dataset.form == "folders"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        image_size=study.image_size,
        data=dataset_key(study, "", lambda dataset: dataset.layout),
        source=source(study),
    script:
        "../workflow/scripts/prepare_folders.py"


rule prepare_arrays:
    """The same from an HDF5 or npz file."""
    input:
        downloaded_source(study),
    output:
        **PREPARED,
    log:
        study.folder / "logs/prepare_arrays/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_where(study, lambda dataset: dataset.form == "arrays"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(study),
    params:
        image_size=study.image_size,
        data=dataset_key(study, "", lambda dataset: dataset.layout),
        source=source(study),
    script:
        "../workflow/scripts/prepare_arrays.py"


use rule collect as collect_datasets with:
    input:
        parts=paths(PREPARED["counts"], each_dataset(study)),
    output:
        table=study.folder / "tables/datasets.csv",
    log:
        study.folder / "logs/collect/datasets.log",
    priority: 3
    params:
        labels=labels(each_dataset(study)),


use rule collect as collect_skipped with:
    input:
        parts=paths(PREPARED["skipped"], each_dataset(study)),
    output:
        table=study.folder / "tables/skipped.csv",
    log:
        study.folder / "logs/collect/skipped.log",
    priority: 3
    params:
        labels=labels(each_dataset(study)),
