"""Which results are out of date, and why. It knows jobs, and no Snakemake."""
