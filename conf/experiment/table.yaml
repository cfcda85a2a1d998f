# @package _global_
# For train.py: the twelve composition models and any of your own, on bracketing and on meaning.
# experiment=baselines makes the table's other rows.
defaults:
  - override /dataset: gum
  - override /judgements: open
hydra:
  mode: MULTIRUN
  sweep:
    dir: multirun/table/compositions
  sweeper:
    params:
      composition: glob(*,exclude=[gated,hybrid])
