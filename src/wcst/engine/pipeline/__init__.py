"""The study inside Snakemake: its config, the hook that judges its jobs, and running each."""
