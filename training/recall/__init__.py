"""Fits recall's heads and weights: `python -m training.recall`."""
