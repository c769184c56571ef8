# How faint can a tint be before a network turns to shape, and does color jitter change that?
#   wcst run painted
name: painted
seeds: [0, 1, 2]
image_size: 24
run:
  datasets: [dsprites]
  architectures: [resnet20, jittered]
  experiments: [preference]
datasets:
  dsprites:
    source: rendered
    positions: 4
    test_per_cell: 50
    cues: {tint: {paint: tint}}
    cue_sets: {all: {cues: [shape, tint]}, without_dominant: null}
split: {diagonal_size: 900}
architectures:
  resnet20: {options: {width: 8}, learning_rate: 0.002, schedule: cosine}
  jittered: {extends: resnet20, augment: "wcst.networks.recipes:color_jitter"}
preference: {epochs: 20, batch_size: 32, curve_points: 6, curve_pictures: 180}
sweep:
  datasets.dsprites.cues.tint.strength: [0.0, 0.03, 0.1, 0.5]
