# @package _global_
# The most accurate model that learns from the corpus alone.
features: [association, cues, shape, vectors, supervised]
space:
  words: 50000
