"""Noun phrases of every kind, as they stand in running text, with partial gold and their heads."""
