"""Config, plan, staleness and provenance: all that stands between Snakemake and the numeric code."""
