# Every experiment on both real data sets, for a CPU.
#   wcst run laptop
# A pilot with another split.seed sized it by the controls, never by a verdict.
name: laptop
image_size: 32
datasets:
  dsprites: {test_per_cell: 15}
  utkface: {test_per_cell: 150}
split:
  seed: 1000
  diagonal_size: 1080
  full_size: 3240             # on far fewer, the models of `complexity` only memorise
architectures:
  ffnet:
    options: {hidden: [64, 128, 128, 64, 64]}
    learning_rate: 0.0003
    schedule: cosine
    warmup_epochs: 3
    preference_epochs: 200
  resnet20: {options: {width: 8}}
  vit:
    options: {width: 48, depth: 2, heads: 1, mlp: 96}
    learning_rate: 0.01
    schedule: cosine
    warmup_epochs: 3
    preference_epochs: 50
preference: {epochs: 8, batch_size: 64, curve_points: 6, curve_pictures: 162}
solution: {full_size: 4320, epochs: 8, batch_size: 64, learning_rate: 0.002}
surface: {points: 15, span: 1.2, pictures: 256, directions: 8, shards: 1}
curvature: {radii: 13, pairs: 5, hessian_probes: 2, sample: 128, shards: 1}
basin: {largest: 64, radii: 11, epochs: 18, batch_size: 64, also_at_end: false, check_every: 8}
path: {epochs: 16, batch_size: 64, points: 21, plane_points: 11, pictures: 512, statistics_pictures: 256, shards: 1}
complexity: {widths: [1, 2, 4, 8], epochs: 40, batch_size: 32}
balance: {pictures: 5000}
counterexamples: {shares: [0, 0.05, 0.2, 0.5]}
