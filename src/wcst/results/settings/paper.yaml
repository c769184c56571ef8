# What the paper does or, where it is silent, its author's code. These stay put when someone edits config.yaml.
#
# Each entry has some settings, and what a footnote says if a study departs from one of them: `says`, or else
# a `topic` with its words for `less` and `more`. A data set goes by its kind, an architecture by its model,
# and * stands for any name. Of a !!set, each value is the paper's or its author's.
# In `says`, {here} is the study's value, and `words` renames a list's items there. An entry with `only_in`
# holds for that experiment alone.

- says: rendered dSprites
  settings: {datasets.dsprites.source: real}
- says: "{here}-pixel images, not 64"
  settings: {image_size: 64}
- says: "{here}, not 10"
  settings: {seeds: 10 seeds}
- says: "varied {here}"
  words: {pairing: pairings, pictures: splits}
  settings: {split.vary: []}
- says: copies removed
  settings: {copies: kept}
- says: a failed run trains longer
  settings: {controls.doublings: 0}

- says: basins read on entry, not after all epochs
  settings: {basin.on_entry: false}
- says: frozen BatchNorm statistics
  only_in: surface
  settings: {probes.statistics: batch}
- says: BatchNorm statistics by batch
  only_in: curvature
  settings: {probes.statistics: frozen}

- topic: models
  less: smaller
  more: larger
  settings:
    architectures.*.model: !!set {ffnet, resnet20, vit}
    architectures.ffnet.options.hidden: [4096, 2048, 600, 300, 100]
    architectures.resnet20.options.width: 16
    architectures.vit.options.width: 192
    architectures.vit.options.depth: 12
    architectures.vit.options.heads: 3
    architectures.vit.options.mlp: 768
    complexity.widths: [1, 2, 4, 8, 16]
- topic: batches
  less: smaller
  more: larger
  settings:
    preference.batch_size: 500
    solution.batch_size: 256
    basin.batch_size: 256
    path.batch_size: 256
    complexity.batch_size: 256
- topic: ranges
  less: smaller
  more: larger
  settings: {surface.span: 2.0, curvature.largest: 300.0, basin.largest: 200.0}
- topic: epochs
  less: fewer
  more: more
  settings:
    preference.epochs: 120
    architectures.*.preference_epochs: !!set {null, 120}
    basin.epochs: 50
    path.epochs: 300
    complexity.epochs: 500
- topic: steps
  less: fewer
  more: more
  settings: {most_steps: null}
- topic: training images
  less: fewer
  more: more
  settings: {split.diagonal_size: 3500, split.full_size: 3500}
- topic: test images
  less: fewer
  more: more
  settings: {datasets.dsprites.test_per_cell: 100, datasets.utkface.test_per_cell: null}
- topic: measurements
  less: fewer
  more: more
  settings:
    surface.points: 51
    curvature.radii: 50
    curvature.pairs: 50
    basin.radii: 30
    path.points: 61
    path.plane_points: 21
- topic: images behind each loss
  less: fewer
  more: more
  settings: {surface.pictures: null, curvature.pictures: null, curvature.sample: null, path.pictures: 3500}
- topic: optimiser settings
  settings:
    architectures.vit.optimizer: sgd
    architectures.vit.learning_rate: 0.005
    architectures.vit.momentum: 0.9
    architectures.vit.weight_decay: 0.0001
    architectures.*.optimizer: adam
    architectures.*.learning_rate: 0.001
    architectures.*.momentum: 0
    architectures.*.weight_decay: 0
- topic: classes
  settings:
    datasets.dsprites.folding: !!set {phase, none}   # the paper's text, and the author's code
    datasets.dsprites.cues.color.values: [red, green, blue]
    datasets.dsprites.cues.shape.values: [square, ellipse, heart]
    datasets.dsprites.cues.scale.edges: [0.65, 0.85]
    datasets.dsprites.cues.orientation.edges: [0.33, 0.66]
    datasets.utkface.cues.ethnicity.values: [White, Black]
    datasets.utkface.cues.gender.values: [male, female]
    datasets.utkface.cues.age.edges: null
- topic: details
  settings:
    split.train_share: 0.7
    architectures.vit.options.patch: 8
    curvature.smallest: 1.0
    complexity.error: 0.01
    complexity.patience: null

- says: a changing learning rate
  settings: {architectures.*.schedule: constant, architectures.*.warmup_epochs: 0}
- says: cues that miss the label in training
  settings: {datasets.*.cue_sets.*.predictivity.*: 1}
- says: another way to train
  settings:
    architectures.*.augment*: null
    architectures.*.loss*: null
    architectures.*.optimizer.*: null
    architectures.*.frozen: false
- says: painted cues
  settings: {datasets.*.cues.*.paint: null}
