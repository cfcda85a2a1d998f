"""The model of Lazaridou et al. (2013): features of each decision, and a classifier."""
