# Every experiment but `pairing` and `leak`, on rendered dSprites, for a CPU with no network.
#   wcst run demo
# A pilot on other seeds sized it by its controls alone: every model learns, and every solution converges.
name: demo
seeds: [0, 1, 2]
image_size: 24
run:
  datasets: [dsprites]
  experiments: [preference, surface, curvature, basin, path, complexity, balance,
                counterexamples, decodability]
datasets:
  dsprites: {source: rendered, positions: 4, test_per_cell: 10}
split: {diagonal_size: 840, full_size: 648}
architectures:
  ffnet: {options: {hidden: [256, 128, 64, 64, 64]}, learning_rate: 0.0003, preference_epochs: 190}
  resnet20: {options: {width: 8}}
  vit: {options: {width: 48, depth: 2, mlp: 96}, preference_epochs: 55}
preference: {epochs: 5, batch_size: 64, curve_points: 6, curve_pictures: 162}
probes: {repeats: 1}
solution: {full_size: 8100, epochs: 4, batch_size: 32, learning_rate: 0.004}
surface: {points: 9, span: 1.2, pictures: 256, shards: 1}
curvature: {radii: 9, pairs: 5, hessian_probes: 3, shards: 1}
basin: {largest: 96, radii: 6, epochs: 3, batch_size: 32}
path: {epochs: 8, batch_size: 32, points: 13, plane_points: 6, pictures: 256, shards: 1}
complexity: {widths: [1, 2, 4], epochs: 14, batch_size: 32}
balance: {pictures: 3000}
counterexamples: {shares: [0, 0.1, 0.5]}
