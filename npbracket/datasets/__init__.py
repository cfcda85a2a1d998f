"""Labelled phrases, treebanks, human judgements and downloads."""
