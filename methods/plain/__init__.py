"""Classifiers from scikit-learn on the concatenated views.

scikit-learn only fits them. What it learned is kept as plain arrays, so loading a model runs no stored code
and needs no particular version, and prediction works on any device.
"""
