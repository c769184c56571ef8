# When does a more reliable cue overtake an easier one? Two learning rates and three predictivities of color,
# against shape at 1, on rendered dSprites.
#   wcst run sweep
name: sweep
seeds: [0, 1, 2]
image_size: 24
run:
  datasets: [dsprites]
  architectures: [resnet20]
  experiments: [preference]
datasets:
  dsprites:
    source: rendered
    positions: 4
    test_per_cell: 50
    cue_sets: {all: {cues: [color, shape]}, without_dominant: null}
split: {diagonal_size: 1500}
architectures:
  resnet20: {options: {width: 8}, schedule: cosine}
preference: {epochs: 8, batch_size: 64, curve_points: 6, curve_pictures: 180}
sweep:
  architectures.resnet20.learning_rate: [0.001, 0.003]
  datasets.dsprites.cue_sets.all.predictivity.color: [0.6, 0.9, 1.0]
