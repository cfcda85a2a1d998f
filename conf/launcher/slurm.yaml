# @package _global_
# The jobs of a sweep on SLURM, one GPU each. Needs the sweeps extra and a shared cache_dir.
# Count first with task=prepare launcher=slurm_cpu, so that no job holds a GPU while it waits.
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher:
    timeout_min: 240
    gpus_per_node: 1
    cpus_per_task: 4
    mem_gb: 16
    max_num_timeout: 3  # a requeued job resumes from its cached stages and checkpoints
