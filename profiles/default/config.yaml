# Snakemake applies this under every profile. No result, and no verdict on staleness, depends on it.
keep-going: true
scheduler: greedy
