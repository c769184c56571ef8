# Every dSprites figure from rendered images, with no network, within 15 minutes on 2 cores.
#   wcst run demo
name: demo
seeds: [0, 1, 2]
image_size: 32
run:
  datasets: [dsprites]
  experiments: [preference, surface, curvature, basin, path, complexity, balance,
                counterexamples, decodability]
datasets:
  dsprites: {source: rendered, positions: 8, test_per_cell: 10}
split: {diagonal_size: 480, full_size: 648}
architectures:
  ffnet: {options: {hidden: [512, 256, 75, 40, 25]}, preference_epochs: 40}
  resnet20: {options: {width: 8}}
  vit: {options: {width: 48, depth: 4, mlp: 192}, preference_epochs: 20}
preference: {epochs: 8, batch_size: 32, curve_points: 6, curve_pictures: 162}
probes: {repeats: 1}
solution: {epochs: 25, batch_size: 32}
surface: {points: 15, pictures: 96, shards: 1}
curvature: {radii: 8, pairs: 6, hessian_probes: 5, pictures: 160, shards: 1}
basin: {largest: 80, radii: 5, epochs: 3, batch_size: 32, shards: 1}
path: {epochs: 8, batch_size: 32, points: 13, plane_points: 6, shards: 1}
complexity: {widths: [1, 2, 4], epochs: 16, batch_size: 32}
balance: {pictures: 3000}
counterexamples: {shares: [0, 0.1, 0.5]}
pairing: {most: 2}
