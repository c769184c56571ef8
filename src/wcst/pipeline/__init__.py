"""Running the plan: staleness, the wiring to Snakemake, and what surrounds each script."""
