# What train.yaml and evaluate.yaml share. A group that is null here has the schema's default.
defaults:
  - _self_
  - dataset: starter
  - corpus: default
  - space: nmf
  - composition: null
  - classifier: null
  - judgements: null
  - experiment: null
  - launcher: null
  - search: null
  - override hydra/job_logging: stdout
hydra:
  output_subdir: null  # a job writes .hydra and its log itself, once it has locked its folder
  # With microseconds, so that jobs started together do not share a folder.
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S.%f}
  job_logging:
    formatters:
      simple:
        format: "%(asctime)s %(message)s"
        datefmt: "%H:%M:%S"
