# The paper's Figure 3 at the paper's size: its preference test on the cue set `all`, with its models, images and epochs.
#   wcst run fullsize
# The seeds were fixed before the first run, by the time that one takes. No pilot may use this split.seed.
name: fullsize
seeds: [0, 1, 2, 3]
split: {seed: 2000}
run: {experiments: [preference]}
datasets:
  dsprites: {source: rendered, cue_sets: {without_dominant: null}}
  utkface: {cue_sets: {without_dominant: null}}
