# Every experiment on both real data sets, with 10 seeds and 5 repeats, for a CPU. It takes hours.
#   wcst run laptop
# A pilot on other seeds and another split sized it, never by a verdict. There its FFnet still failed the
# control on dSprites without color, so those runs may decide nothing.
name: laptop
image_size: 32
datasets:
  dsprites: {test_per_cell: 15}
  utkface: {test_per_cell: 150}
split: {diagonal_size: 1080, full_size: 648}
architectures:
  ffnet: {options: {hidden: [256, 128, 64, 64, 64]}, learning_rate: 0.0003, preference_epochs: 150}
  resnet20: {options: {width: 8}}
  vit: {options: {width: 48, depth: 2, mlp: 96}, preference_epochs: 50}
preference: {epochs: 8, batch_size: 64, curve_points: 6, curve_pictures: 162}
solution: {full_size: 5400, epochs: 10, batch_size: 64, learning_rate: 0.002}
surface: {points: 11, span: 1.2, pictures: 256, shards: 1}
curvature: {radii: 9, pairs: 5, hessian_probes: 2, shards: 1}
basin: {largest: 96, radii: 9, epochs: 8, batch_size: 64, shards: 1}
path: {epochs: 12, batch_size: 64, points: 15, plane_points: 7, pictures: 512, statistics_pictures: 512, shards: 1}
complexity: {widths: [1, 2, 4, 8], epochs: 20, batch_size: 32}
balance: {pictures: 5000}
counterexamples: {shares: [0, 0.05, 0.2, 0.5]}
pairing: {most: 4}
