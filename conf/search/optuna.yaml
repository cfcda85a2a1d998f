# @package _global_
# A search for the best value of `objective`. Needs: pip install '.[sweeps]'
# With hydra.sweeper.storage=sqlite:///search.db, the same command later adds trials to the search.
defaults:
  - override /hydra/sweeper: optuna
hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    study_name: npbracket
    n_trials: 20
    n_jobs: 1
    # A resumed search must not draw the same trials again, nor give them the same folders.
    sampler:
      seed: ${if:${hydra.sweeper.storage},null,0}
  sweep:
    subdir: ${if:${hydra.sweeper.storage},'${now:%Y%m%d-%H%M%S.%f}-',''}${hydra.job.num}
