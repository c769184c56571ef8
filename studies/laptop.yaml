# Every figure on both real data sets, with 3 seeds and repeats, within 2 hours on 2 cores.
#   wcst run laptop
name: laptop
seeds: [0, 1, 2]
image_size: 32
datasets:
  dsprites: {test_per_cell: 15}
  utkface: {test_per_cell: 150}
split: {diagonal_size: 600, full_size: 648}
architectures:
  ffnet: {options: {hidden: [1024, 512, 150, 75, 25]}}
  resnet20: {options: {width: 8}}
  vit: {options: {width: 48, depth: 4, mlp: 192}, preference_epochs: 30}
preference: {epochs: 12, batch_size: 32, curve_pictures: 243}
solution: {epochs: 35, batch_size: 32}
surface: {points: 17, pictures: 120, shards: 1}
curvature: {radii: 10, pairs: 6, hessian_probes: 6, pictures: 160, shards: 1}
basin: {largest: 100, radii: 6, epochs: 3, batch_size: 32, shards: 1}
path: {epochs: 12, batch_size: 32, points: 15, plane_points: 7, shards: 1}
complexity: {widths: [1, 2, 4, 8], epochs: 20, batch_size: 32}
balance: {pictures: 5000}
counterexamples: {shares: [0, 0.02, 0.1, 0.2, 0.5]}
pairing: {most: 4}
