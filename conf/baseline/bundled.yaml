# @package _global_
name: bundled
model: bundled
dataset:
  download: gum
  phrases: plain
