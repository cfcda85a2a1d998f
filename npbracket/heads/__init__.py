"""Semantic heads (Olney 2007): which word of a pair is the head, and trees built from that."""
