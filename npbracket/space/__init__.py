"""Vector spaces: weighting, reduction and other tools' formats."""
