"""Which results are out of date, and why. Nothing here knows Snakemake."""
