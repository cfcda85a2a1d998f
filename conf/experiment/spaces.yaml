# @package _global_
# For evaluate.py: the tuning grid of Lazaridou et al. (2013), scored on MEN in dataset.path.
task: similarity
space:
  phrases: 0
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      space.reduction: nmf,svd,none
      space.weighting: ppmi,plmi,raw,log
      space.dimensions: 150,200,250,300
