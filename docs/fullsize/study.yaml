name: fullsize
seeds: [0, 1, 2, 3]
image_size: 64
precision: auto
most_steps: null
run:
  datasets: [dsprites, utkface]
  architectures: [ffnet, resnet20, vit]
  experiments: [preference]
datasets:
  dsprites:
    kind: dsprites
    title: dSprites
    source: rendered
    sha256: null
    download: {url: 'https://github.com/google-deepmind/dsprites-dataset/raw/fa310c66517cfc1939d77fe17c725154efc97127/dsprites_ndarray_co1sh3sc6or40x32y32_64x64.npz',
      sha256: 857dc001287e8efa226e0025fac6b29e5745c621b380b0d3363e4e33f4e28fa2, terms: ''}
    cues:
      color:
        ordered: null
        values: [red, green, blue]
        edges: null
        column: null
        paint: null
        strength: null
      shape:
        ordered: null
        values: [square, ellipse, heart]
        edges: null
        column: null
        paint: null
        strength: null
      scale:
        ordered: true
        values: null
        edges: [0.65, 0.85]
        column: null
        paint: null
        strength: null
      orientation:
        ordered: true
        values: null
        edges: [0.33, 0.66]
        column: null
        paint: null
        strength: null
      x: {ordered: true, values: null, edges: null, column: null, paint: null, strength: null}
      y: {ordered: true, values: null, edges: null, column: null, paint: null, strength: null}
    cue_sets:
      all:
        cues: [color, scale, shape, orientation]
        classes: null
        predictivity: {}
      without_dominant: null
    test_per_cell: 100
    samples: [shape, color]
    path: [color, orientation]
    label: null
    target: null
    faces: false
    positions: 32
    folding: phase
    images: null
    image_column: null
    group: null
    sheet: null
    encoding: null
    split: null
  utkface:
    kind: utkface
    title: UTKFace
    source: faces
    sha256: null
    download: {url: 'https://huggingface.co/datasets/py97/UTKFace-Cropped/resolve/e80f21fb21fa3631380c3cb634b79be3ac2f4cba/UTKFace.tar.gz',
      sha256: 2c0655397b498e81b82d685ee74bee8c2e4364a5897caf3afec6ea48929024a7, terms: 'UTKFace
        (Zhang, Song and Qi, 2017) is for non-commercial research only, and the copyright
        of each image stays with its owner.'}
    cues:
      ethnicity:
        ordered: null
        values: [White, Black]
        edges: null
        column: null
        paint: null
        strength: null
      gender:
        ordered: null
        values: [male, female]
        edges: null
        column: null
        paint: null
        strength: null
      age: {ordered: true, values: null, edges: null, column: null, paint: null, strength: null}
    cue_sets:
      all:
        cues: [ethnicity, gender, age]
        classes: null
        predictivity: {}
      without_dominant: null
    test_per_cell: null
    samples: [age, ethnicity]
    path: [ethnicity, gender]
    label: null
    target: null
    faces: true
    positions: 32
    folding: phase
    images: null
    image_column: null
    group: null
    sheet: null
    encoding: null
    split: null
split:
  seed: 2000
  train_share: 0.7
  diagonal_size: 3500
  full_size: 3500
  min_per_cell: 5
  vary: [pairing, pictures]
controls: {doublings: 2, training_error: 0.05}
architectures:
  ffnet:
    extends: null
    model: ffnet
    title: null
    options:
      hidden: [4096, 2048, 600, 300, 100]
    size: null
    mean: null
    std: null
    optimizer: adam
    augment: null
    loss: null
    frozen: false
    learning_rate: 0.001
    momentum: 0.0
    weight_decay: 0.0
    schedule: constant
    warmup_epochs: 0.0
    step_epochs: 30
    step_factor: 0.1
    preference_epochs: null
    trained: false
    weights: null
    files: []
  resnet20:
    extends: null
    model: resnet20
    title: null
    options: {width: 16}
    size: null
    mean: null
    std: null
    optimizer: adam
    augment: null
    loss: null
    frozen: false
    learning_rate: 0.001
    momentum: 0.0
    weight_decay: 0.0
    schedule: constant
    warmup_epochs: 0.0
    step_epochs: 30
    step_factor: 0.1
    preference_epochs: null
    trained: false
    weights: null
    files: []
  vit:
    extends: null
    model: vit
    title: null
    options: {patch: 8, width: 192, depth: 12, heads: 3, mlp: 768}
    size: null
    mean: null
    std: null
    optimizer: sgd
    augment: null
    loss: null
    frozen: false
    learning_rate: 0.005
    momentum: 0.9
    weight_decay: 0.0001
    schedule: constant
    warmup_epochs: 0.0
    step_epochs: 30
    step_factor: 0.1
    preference_epochs: null
    trained: false
    weights: null
    files: []
sweep: {}
probes: {architecture: resnet20, cue_set: all, repeats: 8, statistics: batch}
further:
  architecture: resnet20
  cue_set: all
  seeds: [0, 1, 2]
style: {width: 7.0, font_size: 8.0, dpi: 200, footnote: true}
figures: {}
report: {faces: false}
preference: {epochs: 120, batch_size: 500, curve_points: 12, curve_pictures: 1000}
balance: {pictures: 10000}
basin: {largest: 200.0, radii: 30, later_radii: 7, bisections: 3, crowding: 2.0, epochs: 50,
  batch_size: 256, on_entry: true, also_at_end: true, error: 0.01, check_every: 5,
  statistics_pictures: 1024}
complexity:
  widths: [1, 2, 4, 8, 16]
  epochs: 500
  batch_size: 256
  error: 0.01
  patience: 50
  datasets: [dsprites]
counterexamples:
  shares: [0.0, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5]
curvature: {pictures: null, sample: 256, smallest: 1.0, largest: 300.0, radii: 50,
  pairs: 50, hessian_probes: 30, shards: 5}
leak: {share: null}
path: {epochs: 300, batch_size: 256, pictures: 3500, statistics_pictures: 1024, points: 61,
  plane_points: 21, control: preferred, shards: 2}
surface: {pictures: 1024, points: 51, span: 2.0, flat_within: 0.5, directions: 16,
  shards: 3}
solution: {epochs: 30, batch_size: 256, learning_rate: null, error: 0.01, full_size: null}
audit:
  threshold: null
  thresholds: {shortcut: 0.05, clear: 0.1, gap: 0.15, levels: 3, shift: 0.3, shift_clear: 0.4}
  slices: {components: 16, folds: 5, seed: 0}
  edits: null
  tried: [last_layer, balanced, group_dro, edited]
  remedies: {pictures: 4000, edited_pictures: 12000, batch_size: 32, learning_rate: 0.0003,
    dro_step: 0.05, seed: 0}
  unwanted: []
  model: null
  embedding: null
  classes: null
  table: null
  images: null
  columns:
    label: null
    cues: null
    split: null
    group: null
    image_column: null
    kinds: {}
    sheet: null
    encoding: null
  subject: null
  parts: false
