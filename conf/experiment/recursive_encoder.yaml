# @package _global_
# For train.py: the recursive model over a fine-tuned encoder. Needs pip install '.[encoder]'.
defaults:
  - override /composition: gated
task: recursive_encoder
dataset:
  phrases: all
