# SLURM, with or without accounting. Account, partition and GPU type are under `cluster` in config.yaml.
executor: slurm
jobs: 50
local-cores: 2
retries: 2
latency-wait: 60
slurm-status-command: squeue   # the default, sacct, waits for ever where there is no accounting
