rule download:
    """Runs on the submitting host, since compute nodes often have no network. Its checksum is its record."""
    output:
        str(Path(study.config.compute.downloads, "{job}")),
    log:
        study.log("download"),
    wildcard_constraints:
        job=study.names("download"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        kind="download",
    shell:
        study.command
