# Do the paper's findings about orientation come from labels that ignore the shapes' symmetry?
# The `laptop` study's complexity and curvature on dSprites, with orientation cut into thirds of the raw angle.
#   wcst run unfolded
extends: laptop
name: unfolded
seeds: [0, 1, 2]
run:
  datasets: [dsprites]
  architectures: [resnet20]
  experiments: [preference, curvature, complexity]
datasets:
  dsprites:
    folding: none
    cue_sets: {without_dominant: null}
probes: {repeats: 3}
