# The paper at full scale. A study is a file that overrides some of these keys: see studies/.
# With `extends: demo` at its top, it overrides that study or file instead.
# Mappings merge, lists are replaced, and paths are relative to the folder that you run in.

name: paper                   # results go to results/<name>/
seeds: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]   # each has its own split, first weights and batch order
image_size: 64                # pixels a side
precision: auto               # auto (bfloat16 where the hardware has it), bfloat16, or strict float32
most_steps: null              # every training stops after so many steps, as in studies/rehearsal.yaml

run:
  datasets: [dsprites, utkface]
  architectures: [ffnet, resnet20, vit]   # also a torchvision, timm or Hugging Face name, or module:function
  experiments: [preference, surface, curvature, basin, path, complexity, balance,
                counterexamples, decodability, pairing, leak]

datasets:
  dsprites:
    kind: dsprites
    title: dSprites
    source: download          # or `rendered`, or the path of an npz or hdf5 file
    download:
      url: https://github.com/google-deepmind/dsprites-dataset/raw/fa310c66517cfc1939d77fe17c725154efc97127/dsprites_ndarray_co1sh3sc6or40x32y32_64x64.npz
      sha256: 857dc001287e8efa226e0025fac6b29e5745c621b380b0d3363e4e33f4e28fa2
    positions: 32             # places along each axis that the renderer draws
    folding: phase            # orientation as a share of the shape's period; or `quadrant`; or `none`, the raw angle
    cues:                     # for seed 0, the order of a cue's classes decides which meet on the diagonal
      color: {values: [red, green, blue]}
      shape: {values: [square, ellipse, heart]}
      scale: {ordered: true, edges: [0.65, 0.85]}          # an edge begins an interval
      orientation: {ordered: true, edges: [0.33, 0.66]}
      x: {ordered: true}      # the position, from 0 (left, top) to 1; cues only where a set names them
      y: {ordered: true}      # `mark: {paint: patch, strength: 0.5}` paints a new cue (docs/painting.md)
    cue_sets:                 # each may also give `classes` (L), and a `predictivity` for any of its cues
      all: {cues: [color, scale, shape, orientation]}      # null removes a set
      without_dominant: {cues: [scale, shape, orientation]}
    test_per_cell: 100        # null takes all
    samples: [shape, color]   # the rows and columns of Figure 2
    path: [color, orientation]   # preferred and averted; null takes the measured first and last
    faces: false              # faces stay out of the report and of exports
  utkface:
    kind: utkface
    title: UTKFace
    source: download          # or the path of an archive, a folder, or a folder of archives
    download:                 # an unofficial mirror
      url: https://huggingface.co/datasets/py97/UTKFace-Cropped/resolve/e80f21fb21fa3631380c3cb634b79be3ac2f4cba/UTKFace.tar.gz
      sha256: 2c0655397b498e81b82d685ee74bee8c2e4364a5897caf3afec6ea48929024a7
      terms: >-
        UTKFace (Zhang, Song and Qi, 2017) is for non-commercial research only,
        and the copyright of each image stays with its owner.
    cues:
      ethnicity: {values: [White, Black]}
      gender: {values: [male, female]}
      age: {ordered: true}    # no edges: equal counts
    cue_sets:
      all: {cues: [ethnicity, gender, age]}
      without_dominant: {cues: [gender, age]}
    test_per_cell: null
    samples: [age, ethnicity]
    path: [ethnicity, gender]
    faces: true

split:
  seed: 0                     # of the pools and parts, together with each run's seed
  train_share: 0.7
  diagonal_size: 3500         # at most, in all
  full_size: 3500
  min_per_cell: 5             # a thinner cell, in either of seed 0's pools, is an error
  vary: [pictures, pairing]   # what each seed draws anew; the pairing is which classes meet on the diagonal.
                              # [] gives all seeds one split

controls:
  doublings: 2                # how often a run, solution or curve that fails its control trains again with twice
                              # the epochs. Preference runs get none in a sweep of the epochs
  training_error: 0.05        # under this, a preference run has learned its task

architectures:                # one of your own can start from another: `wide: {extends: resnet20, ...}`
  ffnet:
    model: ffnet
    options: {hidden: [4096, 2048, 600, 300, 100]}
    optimizer: adam
    learning_rate: 0.001
  resnet20:
    model: resnet20
    options: {width: 16}
    optimizer: adam
    learning_rate: 0.001
  vit:
    model: vit
    options: {patch: 8, width: 192, depth: 12, heads: 3, mlp: 768}
    optimizer: sgd            # or adam, or adamw, which differs from it only with a weight_decay
    learning_rate: 0.005
    momentum: 0.9
    weight_decay: 0.0001
    schedule: constant        # of the rate in preference runs; `linear` or `cosine` to 0, or `step`
    warmup_epochs: 0          # first, the rate rises in a straight line over so many
    step_epochs: 30           # with `step`, the rate is multiplied by step_factor after every so many
    step_factor: 0.1
    augment: null             # module:function or {function: ..., <arguments>}, as `loss` and `optimizer` can be too
    loss: null                # (docs/varying.md)
    frozen: false             # true trains only the head
    title: null               # its name in figures
    preference_epochs: null   # overrides preference.epochs for one architecture

preference:                   # Figures 3 and B.1
  epochs: 120
  batch_size: 500
  curve_points: 12            # of the learning curve
  curve_pictures: 1000        # of `test`, for the learning curve

sweep: {}                     # dotted keys with lists of values, such as `preference.epochs: [30, 120]`.
                              # The preference test runs at every combination (docs/varying.md)

probes:                       # shared by surface, curvature, basin, path and complexity
  architecture: resnet20
  cue_set: all
  repeats: 8                  # each has its own solutions and directions, on the split of that seed
  statistics: batch           # BatchNorm's, on surfaces and in curvature: each batch's own; or `frozen`,
                              # as the author's code has them in curvature

solution:                     # a model trained toward one cue, on `diagonal` and a `full` of its own
  full_size: null             # at most; null is ten times split.full_size
  epochs: 30                  # over which the rate decays to 0
  batch_size: 256
  learning_rate: null         # null is the architecture's
  error: 0.01                 # to converge, its error on `diagonal` is under this

surface:                      # Figure 4, of the first repeat
  points: 51                  # along each axis
  span: 2.0
  pictures: 1024              # of `diagonal`, the same at every point; null takes all
  shards: 3                   # jobs that share one sweep
  flat_within: 0.5            # the flat radius is where the loss has risen by this much
  directions: 16              # over which it is the median

curvature:                    # Figure C.1
  smallest: 1.0               # radii, spaced evenly on a log scale
  largest: 300.0
  radii: 50
  pairs: 50                   # each direction is taken with both signs
  hessian_probes: 30
  pictures: null              # of the solution's training set; null takes all
  sample: 256                 # of those, drawn afresh for each pair and probe; null takes all
  shards: 5

basin:                        # Figure 6
  largest: 200.0
  radii: 30                   # of the first repeat, which the figure shows
  later_radii: 7              # of the others, at most
  bisections: 3               # between the two radii that bracket the basin's edge
  crowding: 2                 # radius i of n is largest × (i / n) to this power; 1 spaces them evenly
  epochs: 50                  # at most
  batch_size: 256
  on_entry: true              # read each run when it first solves `diagonal`; false is the paper's, at its end
  also_at_end: true           # with on_entry, the first repeat's runs are read at their end too, for the figure
  error: 0.01                 # solved is an error under this
  check_every: 5              # steps
  statistics_pictures: 1024   # of the solution's training set, for BatchNorm before the first step; null takes all

path:                         # Figure 7
  epochs: 300
  batch_size: 256
  points: 61                  # on the curve
  plane_points: 21            # along each axis of the first repeat's plane
  pictures: 3500              # at most, for each loss; null takes all
  statistics_pictures: 1024   # at most, for BatchNorm's statistics at each point; null is `pictures`
  control: preferred          # the end, or `averted`, whose cue gets a path to a second solution of its own
  shards: 2

complexity:                   # section 4
  datasets: [dsprites]        # as in the paper. A study that runs none of these measures all of its own
  widths: [1, 2, 4, 8, 16]    # ResNet20's w; other models are narrowed to w/16 of their width
  epochs: 500
  batch_size: 256
  error: 0.01
  patience: 50                # a width is given up after so many epochs without a loss 1% lower; null never

balance:
  pictures: 10000             # at most, in the audit of a data set as it comes

further:                      # shared by counterexamples, decodability and leak, which build on preference runs
  architecture: resnet20
  cue_set: all
  seeds: [0, 1, 2]

counterexamples:              # the target is the data set's `target`, `label` or averted cue
  shares: [0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]

leak:
  share: null                 # of the diagonal test images; null is what the data's copies would leak

audit:                        # of a model that you have trained; `wcst audit` writes these (docs/audit-model.md)
  model: null                 # {name, weights, ...}. With one, the study is this audit and nothing else
  classes: null               # in the order of its outputs; null is its own, or else sorted
  threshold: null             # with two classes or with findings, the probability from which it says yes; null is 0.5
  table: null                 # null takes the classes and the split from the folders
  images: null
  columns: {}                 # label, cues, split, group, image_column, kinds, sheet, encoding
  thresholds:
    shortcut: 0.05            # a cue's pull is significantly above this
    clear: 0.10               # or else significantly under this
    shift: 0.3                # the same two lines for a cue's shift of the scores
    shift_clear: 0.4
    gap: 0.15                 # a group or slice fails if significantly this far under the model's accuracy and its class's
    levels: 3                 # of a continuous cue
  embedding: null             # a network, as for `model`; null measures how the images look
  slices: {components: 16, folds: 5, seed: 0}
  edits: null                 # all built-in ones; or a list of their names and of module:function
  subject: null               # where the true evidence lies: [left, top, right, bottom] in shares of the image, or a folder of masks
  parts: false                # find the images' parts, with `embedding` or else facebook/dinov2-small
  unwanted: []                # the numbers of the parts that should not matter
  tried: [last_layer, balanced, group_dro, edited]   # the mitigations, if something is found
  remedies:                   # the three that fine-tune, with Adam and a rate that decays to 0
    pictures: 4000            # shown at most, and at most twice the rows to fit on
    edited_pictures: 12000    # the same for `edited`, and at most ten times those rows
    batch_size: 32
    learning_rate: 0.0003
    dro_step: 0.05
    seed: 0

style:
  width: 7.0                  # inches
  font_size: 8.0              # points
  dpi: 200
  footnote: true              # says how the study differs from the paper's
figures: {}                   # the same keys for one figure: {preference: {width: 5}}

report:
  faces: false

# Nothing below makes a result stale.
compute:
  device: auto                # cpu or cuda. auto is cuda if there is one, or if the scheduler was asked for one
  threads: 1                  # for each job that runs a model
  graphs: false               # replay training steps and probes as CUDA graphs. `wcst doctor` tries this on your GPU
  fork: false                 # and this: GPU jobs fork from a process that has imported torch, as CPU jobs always do
  checkpoint_seconds: 120
  downloads: results/_downloads   # shared by all studies
  store: results/_store       # every finished job, so that none is computed twice; `wcst clean` frees it

cluster:
  account: null
  partition: null
  cpu_partition: null         # for the jobs without a GPU, where `partition` refuses them
  qos: null
  constraint: null            # of the nodes in `partition`
  gres: null                  # for jobs that run a model, such as gpu:a100:1; one that names a GPU replaces --gpus
  max_minutes: null           # no job asks for more; null is the partition's limit
  gpu_type: null              # such as h100
  gpus: 1                     # for each job that trains or probes; 0 on a cluster without
  jobs_per_gpu: 4             # of a group share it at once, at most; fewer if they need more than its memory
  gpu_memory_gb: 16           # of the smallest GPU that a job may get; `wcst doctor` says what to set
  images_per_second: null     # training speed assumed for time limits; null is a cautious guess
