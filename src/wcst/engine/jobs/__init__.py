"""What runs inside a job's own process. It needs neither Snakemake nor pydantic."""
