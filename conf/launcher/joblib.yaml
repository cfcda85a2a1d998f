# @package _global_
# The jobs of a sweep as local processes. Needs npbracket[sweeps].
defaults:
  - override /hydra/launcher: joblib
hydra:
  launcher:
    n_jobs: 2
