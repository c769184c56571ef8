"""Deciding what to run, running it, and recording it.

A job passes through five packages, in this order:

    hooks       Snakemake's job becomes a `Job`, which has a key
    staleness   the key is compared with the records, to see whether the job must run
    running     its results come from the store, or it gets a `Task` and a process
    jobs        in that process, the script does the task
    provenance  each result gets its record, which `why`, `verify` and `export` read

`cluster` follows a job through SLURM, and `estimate` says what it will cost.
"""
