# How `python -m npbracket.app.bundle` makes the two shipped models. See docs/contributing.md.
# A list under phrases_per_epoch is for EWT, CRAFT, starter.tsv and labels.tsv.
space:
  words: 50000
folds:
  count: 20
encoders:
  - {models: [sentence-transformers/all-mpnet-base-v2], depth: 0.83}
teacher:
  recursive:
    frozen_share: 0
    retyped_share: 0.15
    phrases_per_epoch: [20000, 12000, 3000, 100000]
  training: {epochs: 4, batch_size: 160, learning_rate: 0.002}
mined:
  three words: 460000
  plain: 150000
  name: 460000
  number: 90000
  possessor: 50000
  coordination: 220000
  aside: 10000
  preposition: 420000
recombined: 400000
student:
  recursive:
    context_layers: 1
    dropout: 0.1
    retyped_share: 0.2
    phrases_per_epoch: [20000, 12000, 3000, 100000]
  training: {epochs: 6, batch_size: 2048, learning_rate: 0.006}
