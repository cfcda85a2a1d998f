# docs/settings.md explains every key. Their types and defaults are in the schema.
defaults:
  - train_schema
  - both_scripts
  - _self_
hydra:
  job:
    name: train
