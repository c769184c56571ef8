# Every experiment on rendered dSprites, at a size for tests. Its numbers mean nothing.
#   wcst run smoke
name: smoke
seeds: [0]
image_size: 16
run:
  datasets: [dsprites]
datasets:
  dsprites: {source: rendered, positions: 4, test_per_cell: 2}
split: {diagonal_size: 96, full_size: 81}
controls: {doublings: 0}
architectures:
  ffnet: {options: {hidden: [32, 16]}}
  resnet20: {options: {width: 2}}
  vit: {options: {width: 12, depth: 1, mlp: 24}}
preference: {epochs: 3, batch_size: 32, curve_points: 3}
probes: {repeats: 1}
solution: {full_size: 162, epochs: 8, batch_size: 32, learning_rate: 0.01}
surface: {points: 3, directions: 2, shards: 1}
curvature: {radii: 2, pairs: 2, hessian_probes: 2, sample: 64, shards: 1}
basin: {radii: 2, epochs: 1, batch_size: 32}
path: {epochs: 1, batch_size: 32, points: 3, plane_points: 3, pictures: 81, shards: 1}
complexity: {widths: [1, 2], epochs: 1, batch_size: 32}
balance: {pictures: 300}
further: {seeds: [0]}
counterexamples: {shares: [0, 0.5]}
style: {dpi: 60}
