"""Submitting jobs to SLURM and following them. Nothing here knows Snakemake."""
