# How `python -m npbracket.app.bundle` makes the two shipped models. The manual has the command.
# A list under phrases_per_epoch is for EWT, CRAFT, starter.tsv and labels.tsv.
space:
  words: 50000
folds:
  count: 20
teachers:
  - start: large
    encoder: {models: [sentence-transformers/all-mpnet-base-v2], depth: 0.67}
    recursive:
      retyped_share: 0.15
      replay: 0
      encoder_learning_rate: 0.0008
      phrases_per_epoch: [9000, 4000, 1500, 60000]
    training: {epochs: 2, batch_size: 64, learning_rate: 0.0012}
forms: {dimensions: 80, detector_count: 30000}
detector: {epochs: 3, learning_rate: 0.003}
mined:
  three words: 460000
  plain: 150000
  name: 460000
  number: 90000
  possessor: 50000
  coordination: 220000
  aside: 10000
  preposition: 420000
recombined: 94000
doubted_share: 0.15
student:
  start: bundled
  recursive:
    width: 96
    context_layers: 1
    dropout: 0.15
    retyped_share: 0.2
    replay: 0
    phrases_per_epoch: [9000, 4000, 2000, 70000]
  training: {epochs: 5, batch_size: 256, learning_rate: 0.003}
