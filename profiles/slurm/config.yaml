# SLURM, with or without accounting. What differs between sites is under `cluster` in config.yaml.
executor: slurm
jobs: 50
local-cores: 2
retries: 2
latency-wait: 60
