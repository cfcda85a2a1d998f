# docs/configuration.md explains every key. Their types and defaults are in the schema.
defaults:
  - train_schema
  - _self_
  - dataset: starter
  - corpus: default
  - space: nmf
  - composition: null
  - classifier: null
  - experiment: null
  - launcher: null
  - search: null
hydra:
  output_subdir: .hydra-starting  # the job renames it, unless a finished run is in the way
  job:
    name: train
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
