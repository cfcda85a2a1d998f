# How `python -m npbracket.app.bundle` makes the two shipped models. The manual has the command.
# A list under phrases_per_epoch is for EWT, CRAFT, starter.tsv and labels.tsv.
space:
  words: 50000
folds:
  count: 20
encoders:
  - {models: [sentence-transformers/all-mpnet-base-v2], depth: 0.67}
teacher:
  recursive:
    retyped_share: 0.15
    encoder_learning_rate: 0.0008
    phrases_per_epoch: [9000, 4000, 1000, 36000]
  training: {epochs: 1, batch_size: 40, learning_rate: 0.0015}
forms: {dimensions: 80, detector_count: 30000}
detector: {epochs: 2, learning_rate: 0.003}
mined:
  three words: 460000
  plain: 150000
  name: 460000
  number: 90000
  possessor: 50000
  coordination: 220000
  aside: 10000
  preposition: 420000
recombined: 20000
start: bundled
doubted_share: 0.045
student:
  recursive:
    dropout: 0.15
    retyped_share: 0.2
    replay: 0
    phrases_per_epoch: [9000, 4000, 2000, 36000]
  training: {epochs: 3, batch_size: 192, learning_rate: 0.003}
