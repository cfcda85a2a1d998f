# @package _global_
# For evaluate.py: the shipped models and a sentence encoder, on the tests of experiment=table.
# Needs pip install '.[encoder]'.
defaults:
  - override /judgements: open
hydra:
  mode: MULTIRUN
  sweep:
    dir: multirun/table/baselines
  sweeper:
    params:
      baseline: bundled,large,minilm
