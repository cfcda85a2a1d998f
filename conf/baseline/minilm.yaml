# @package _global_
name: all-MiniLM-L6-v2
task: meaning
encoder:
  whole: sentence-transformers/all-MiniLM-L6-v2
