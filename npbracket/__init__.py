"""Bracket noun phrases and find their heads by composing word vectors."""

import os

import lazy_loader

# Spinning threads take the cores that another job's threads need, and both jobs then run several
# times slower. OpenMP reads this once, when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# The public names are in __init__.pyi. Importing torch takes a second or two, which
# `npbracket --help` and counting workers are spared.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
