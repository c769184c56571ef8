# This machine: one job a core, and at most four at a time on its GPU.
cores: all
resources:
  gpu_processes: 4
