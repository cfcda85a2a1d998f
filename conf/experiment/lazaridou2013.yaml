# @package _global_
# The best system of Lazaridou, Vecchi and Baroni (2013).
defaults:
  - override /composition: wadd
  - override /classifier: svm
features: [pmi, plausibility]
dataset:
  max_words: 3
  tags: dataset
