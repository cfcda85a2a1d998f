# @package _global_
# The jobs of a sweep as local processes. Needs the sweeps extra.
defaults:
  - override /hydra/launcher: joblib
hydra:
  launcher:
    n_jobs: 2
