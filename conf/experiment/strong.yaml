# @package _global_
# The most accurate model that learns from the corpus alone.
features: [plausibility, association, smoothed, cues, shape, vectors, supervised]
space:
  words: 50000
