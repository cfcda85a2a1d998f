# @package _global_
# Jobs on SLURM with many cores and no GPU, as task=prepare needs. Needs the sweeps extra.
defaults:
  - override /hydra/launcher: submitit_slurm
device: cpu
hydra:
  launcher:
    timeout_min: 240
    cpus_per_task: 16
    mem_gb: 32
    max_num_timeout: 3  # a requeued job resumes from its finished shards
