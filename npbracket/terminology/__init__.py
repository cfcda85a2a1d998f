"""From documents to nested terms: sentences, then the edges of phrases, then counts."""
