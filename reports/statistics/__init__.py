"""Significance tests: within one dataset, and across several."""
