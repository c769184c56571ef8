# SLURM, with or without accounting. Account, partition and GPU type are under `cluster` in config.yaml.
executor: slurm
jobs: 50
local-cores: 2
retries: 2
latency-wait: 60
slurm-status-command: squeue   # the default, sacct, waits for ever where there is no accounting

# Short jobs share an allocation and take turns on its GPU.
resources:
  pack_turn: 1
set-resource-scopes:
  pack_turn: local
groups:
  train: train
  train_reference: train_reference
  score: score
  train_solution: train_solution
  train_curve: train_curve
  measure_surface: measure_surface
  measure_curvature: measure_curvature
  measure_hessian: measure_hessian
  measure_basin: measure_basin
  measure_path: measure_path
  measure_plane: measure_plane
  measure_complexity: measure_complexity
  add_counterexamples: add_counterexamples
  decode_cues: decode_cues
  vary_pairing: vary_pairing
  plant_leak: plant_leak
group-components:
  train: 10
  train_reference: 10
  score: 10
  train_solution: 3
  train_curve: 3
  measure_surface: 9
  measure_curvature: 7
  measure_hessian: 21
  measure_basin: 7
  measure_path: 6
  measure_plane: 6
  measure_complexity: 3
  add_counterexamples: 2
  decode_cues: 6
  vary_pairing: 2
  plant_leak: 6
