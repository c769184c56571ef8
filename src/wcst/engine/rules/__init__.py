"""What the files in `rules/` import: the names of files, the slices of config that jobs read, and resources.

Most take the study, and give Snakemake either a value or a function of a job's wildcards.
"""
