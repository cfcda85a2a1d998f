# @package _global_
# For train.py: a model that learns composition end to end, from phrases of every kind.
defaults:
  - override /composition: gated
task: recursive
dataset:
  phrases: all
