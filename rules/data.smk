# From sources to data sets: a store of images, and a table with a column for each cue.
DATASET = {
    "images": RESULTS / "data/{dataset}/images.h5",
    "cues": RESULTS / "data/{dataset}/cues.csv",
    "skipped": RESULTS / "data/{dataset}/skipped.csv",
    "counts": RESULTS / "data/{dataset}/counts.csv",
}
DATASETS = [{"dataset": name} for name in study.run.datasets]
DOWNLOADS = {
    download_path(data).name: name for name, data in study.datasets.items() if data.source == "download"
}


rule download:
    """On the submitting host, since compute nodes often have no network."""
    output:
        file=Path(study.compute.downloads, "{file}"),
    log:
        LOGS / "download/{file}.log",
    wildcard_constraints:
        file=one_of(DOWNLOADS),
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        download=lambda wildcards: study.datasets[DOWNLOADS[wildcards.file]].download.model_dump(),
        way_out=lambda wildcards: way_out_of_download(DOWNLOADS[wildcards.file]),
        handling=Handling(recorded=False),
    script:
        "../workflow/scripts/download.py"


rule render_dsprites:
    """dSprites from closed forms, with no download."""
    output:
        **DATASET,
    log:
        LOGS / "render_dsprites/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_with(lambda dataset: dataset.source == "rendered"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        image_size=study.image_size,
        data=of_dataset("", lambda dataset: dataset.sprites | {"positions": dataset.positions}),
    script:
        "../workflow/scripts/render_dsprites.py"


rule prepare_dsprites:
    input:
        downloaded,
    output:
        **DATASET,
    log:
        LOGS / "prepare_dsprites/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_with(lambda dataset: dataset.kind == "dsprites" and dataset.source != "rendered"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        image_size=study.image_size,
        data=of_dataset("", lambda dataset: dataset.sprites),
        source=source,
    script:
        "../workflow/scripts/prepare_dsprites.py"


rule prepare_utkface:
    input:
        downloaded,
    output:
        **DATASET,
    log:
        LOGS / "prepare_utkface/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_with(lambda dataset: dataset.kind == "utkface"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        image_size=study.image_size,
        source=source,
    script:
        "../workflow/scripts/prepare_utkface.py"


rule prepare_table:
    """The user's own table and folder of pictures."""
    input:
        downloaded,
    output:
        **DATASET,
    log:
        LOGS / "prepare_table/{dataset}.log",
    wildcard_constraints:
        dataset=datasets_with(lambda dataset: dataset.kind == "table"),
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        **without_model(),
    params:
        image_size=study.image_size,
        data=of_dataset("", lambda dataset: dataset.layout),
        source=source,
        images=listed_pictures,
    script:
        "../workflow/scripts/prepare_table.py"


rule collect_datasets:
    input:
        parts=paths(DATASET["counts"], DATASETS),
    output:
        table=TABLES / "datasets.csv",
    log:
        LOGS / "collect/datasets.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(DATASETS),
    script:
        "../workflow/scripts/collect.py"


rule collect_skipped:
    input:
        parts=paths(DATASET["skipped"], DATASETS),
    output:
        table=TABLES / "skipped.csv",
    log:
        LOGS / "collect/skipped.log",
    priority: 3
    localrule: True
    conda:
        ENVIRONMENT
    params:
        labels=labels(DATASETS),
    script:
        "../workflow/scripts/collect.py"
