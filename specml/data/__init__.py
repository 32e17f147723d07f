"""Samples, data sets and their file, splits, conformers and predictions."""
