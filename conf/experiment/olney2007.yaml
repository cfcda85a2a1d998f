# @package _global_
# Semantic heads (Olney 2007). Needs corpus.path; a treebank in dataset.path is scored.
task: heads
