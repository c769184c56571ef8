# Every rule of the paper, with its images, models, batches and samples, but one seed and the fewest steps and
# points. Run it before the paper: it meets the same faults, and takes the same memory. Its numbers mean nothing.
#   wcst run rehearsal --profile slurm
name: rehearsal
seeds: [0]
most_steps: 2                 # the second is the first to hold the optimiser's state
controls: {doublings: 0}
preference: {epochs: 1, curve_points: 2}
probes: {repeats: 1}
solution: {epochs: 1}
surface: {points: 3, directions: 1, shards: 1}
curvature: {radii: 2, pairs: 2, hessian_probes: 2, shards: 1}
basin: {radii: 2, bisections: 0, epochs: 1, also_at_end: false}
path: {epochs: 1, points: 2, plane_points: 2, shards: 1}
complexity: {widths: [16], epochs: 1}
further: {seeds: [0]}
counterexamples: {shares: [0.5]}
