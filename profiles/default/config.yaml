# Snakemake applies this under every profile.
# Staleness comes from the results' records (docs/provenance.md), so Snakemake's own guesses are off.
rerun-triggers: [mtime]
ignore-incomplete: true
keep-going: true
scheduler: greedy
