# How `python -m npbracket.app.bundle` makes the two shipped models. The manual has the command.
# A list under phrases_per_epoch is for EWT, CRAFT, starter.tsv and labels.tsv.
space:
  words: 50000
folds:
  count: 20
encoders:
  - {models: [sentence-transformers/all-mpnet-base-v2], depth: 0.83}
  - {models: [FacebookAI/roberta-base], depth: 0.67}
teacher:
  recursive:
    retyped_share: 0.15
    frozen_share: 0.3
    encoder_learning_rate: 0.0008
    phrases_per_epoch: [9000, 4000, 1500, 50000]
  training: {epochs: 3, batch_size: 48, learning_rate: 0.0015}
forms: {dimensions: 96, detector_count: 40000}
detector: {epochs: 8, batch_size: 512}
mined:
  three words: 460000
  plain: 150000
  name: 460000
  number: 90000
  possessor: 50000
  coordination: 220000
  aside: 10000
  preposition: 420000
recombined: 300000
large:
  recursive:
    retyped_share: 0.15
    replay: 0
    encoder_learning_rate: 0.0006
    phrases_per_epoch: [30000, 8000, 3000, 100000]
  training: {epochs: 1, batch_size: 640, learning_rate: 0.001}
large_share: 0.34
student:
  recursive:
    width: 64
    context_layers: 1
    vectors: false
    dropout: 0.1
    retyped_share: 0.2
    phrases_per_epoch: [30000, 8000, 3000, 100000]
  training: {epochs: 8, batch_size: 3072, learning_rate: 0.008, patience: 8}
