# docs/settings.md explains every key. Their types and defaults are in the schema.
defaults:
  - evaluate_schema
  - both_scripts
  - baseline: null
  - _self_
hydra:
  job:
    name: evaluate
