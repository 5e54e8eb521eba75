"""Sweeps, comparisons and datasets."""
