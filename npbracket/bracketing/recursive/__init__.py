"""A model that learns composition end to end, and brackets noun phrases of every kind."""
