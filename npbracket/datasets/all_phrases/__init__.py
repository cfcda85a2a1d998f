"""Noun phrases of every kind as treebanks have them in running text: `phrases="all"`."""
