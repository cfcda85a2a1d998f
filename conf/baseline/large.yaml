# @package _global_
name: large
model: large
dataset:
  download: gum
  phrases: plain
