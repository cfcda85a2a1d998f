# @package _global_
# For train.py: the recursive model over a fine-tuned encoder. Needs pip install '.[encoder]'.
defaults:
  - override /composition: gated
task: recursive_encoder
dataset:
  phrases: all
encoder:
  models: [FacebookAI/roberta-base]
recursive:
  width: 128
  dropout: 0.1
training:
  epochs: 3
  batch_size: 32
  learning_rate: 0.001
