# At what strength does a painted tint beat the object, and do these methods move that point? See varying.md.
image_size: 32
run: {architectures: [plain, decoupled, pretrained], experiments: [preference]}
datasets:
  cifar:
    cues: {class: {values: [bird, dog, ship]}}
    cue_sets: {all: {classes: 3}}
    test_per_cell: 80
split: {diagonal_size: 480}
preference: {epochs: 20, batch_size: 32, curve_points: 2}
architectures:
  plain: {model: resnet20, options: {width: 8}, learning_rate: 0.003, schedule: cosine, title: ResNet20}
  decoupled:
    extends: plain
    loss: {function: "wcst.networks.recipes:spectral_decoupling", strength: 0.1}
    title: Spectral decoupling
  pretrained:
    model: timm/resnet18.a1_in1k
    size: 48
    frozen: true
    learning_rate: 0.01
    preference_epochs: 6
    title: Frozen ResNet-18
sweep:
  datasets.cifar.cues.tint.strength: [0, 0.1, 0.3, 0.6]
