"""Running the jobs that are stale, and writing their records. Nothing here knows Snakemake."""
