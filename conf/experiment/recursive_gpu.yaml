# @package _global_
# For train.py: the encoder model on a GPU, for tens of thousands of labels or more.
defaults:
  - override /composition: gated
task: recursive_encoder
dataset:
  phrases: all
recursive:
  frozen_share: 0
training:
  batch_size: 256
  learning_rate: 0.002
