# @package _global_
# The strong model joined with frozen pretrained encoders. Needs pip install '.[encoder]'.
features: [association, cues, shape, vectors, supervised, encoder]
encoder:
  models:
    - google-bert/bert-base-uncased
    - FacebookAI/roberta-base
    - sentence-transformers/all-mpnet-base-v2
space:
  words: 50000
