# How `python -m npbracket.app.bundle` makes the bundled model. docs/recursive.md has the command.
# A list under phrases_per_epoch is for each treebank, then starter.tsv, then examples.txt.
space:
  words: 50000
folds:
  count: 20
encoder:
  models: [FacebookAI/roberta-base]
teacher:
  recursive: {width: 128, dropout: 0.1, phrases_per_epoch: [9000, 1800, 1200]}
  training: {epochs: 3, batch_size: 32, learning_rate: 0.001}
coaching:
  recursive: {dropout: 0.1, encoder_learning_rate: 0.00003, phrases_per_epoch: [500, 100, 100, 500]}
  training: {epochs: 2, batch_size: 32, learning_rate: 0.0003}
draft:
  recursive: {phrases_per_epoch: [9000, 4000, 3000]}
  training: {epochs: 3, batch_size: 64}
mined:
  three words: 28000
  plain: 12000
  name: 26000
  number: 7000
  possessor: 4000
  coordination: 10000
  aside: 1000
  preposition: 8000
student:
  recursive: {context_layers: 1, dropout: 0.15, phrases_per_epoch: [9000, 4000, 3000]}
  training: {epochs: 12, batch_size: 128}
