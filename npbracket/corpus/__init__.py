"""Readers, the tagger, encoded shards and counting. Workers import this, so it avoids torch."""
