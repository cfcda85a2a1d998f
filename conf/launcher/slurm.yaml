# @package _global_
# The jobs of a sweep on SLURM, one GPU each. Needs npbracket[sweeps] and a shared cache_dir.
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher:
    timeout_min: 240
    gpus_per_node: 1
    cpus_per_task: 4
    mem_gb: 16
    max_num_timeout: 3  # a requeued job resumes from its cached stages and checkpoints
